//! R7.32: what the app or the system takes away, the provider gets back.

use super::{apart::*, *};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::{fs, path::Path, time::Duration};

#[test]
fn r7_32_it_recovers_after_the_app_has_run_out_of_descriptors() {
    apart(|app| {
        // Each number left over makes it run out at another step.
        for left in 0..20 {
            app.order("block");
            app.order("take every descriptor");
            (0..left).for_each(|_| drop(app.order("free one")));
            let crowd: Vec<_> = (0..12).map(|_| Client::sending(&app.wire, read(&app.wire).bytes())).collect();
            host_in(&app.folder).timeout(Duration::from_millis(25)).read(app.child.pid()).unwrap_err();
            app.order("free all");
            app.order("unblock");
            drop(crowd);
            app.assert_serving();
            eventually("descriptors are given back", || app.usage().descriptors <= app.at_rest.descriptors);
        }
    });
}

#[test]
fn r7_32_it_recovers_after_its_private_socket_is_lost_and_drops_no_request() {
    apart(|app| {
        let mut deaf = Vec::new();
        let losses: [&mut dyn FnMut(&Path); 3] = [
            &mut |folder| fs::remove_file(folder.join("socket")).unwrap(),
            &mut |folder| fs::remove_dir_all(folder).unwrap(),
            // As when tiny_http's accepting thread has died: connecting succeeds, and nothing comes of it.
            &mut |folder| {
                fs::remove_file(folder.join("socket")).unwrap();
                deaf.push(UnixListener::bind(folder.join("socket")).unwrap());
            },
        ];
        let pid = app.child.pid();
        for lose in losses {
            let old = private_folders(pid).remove(0);
            let mode = |path: &Path| fs::metadata(path).unwrap().mode() & 0o777;
            assert_eq!((mode(&old), mode(&old.join("socket"))), (0o700, 0o600));
            lose(&old);

            app.order("block");
            let clients = [(); 8].map(|()| Client::sending(&app.wire, read(&app.wire).bytes()));
            eventually("every request reaches the app", || app.calls() == clients.len());
            app.order("unblock");
            drop(clients.map(Client::served));
            eventually("a new folder replaces the old", || !old.exists() && private_folders(pid).len() == 1);
            app.assert_serving();
            // Only on Linux can a thread that accepts on a deleted socket be woken.
            let stranded = if cfg!(target_os = "linux") { 0 } else { 3 };
            eventually("the lanes close", || app.usage().descriptors <= app.at_rest.descriptors + stranded);
        }
        if cfg!(target_os = "linux") {
            app.assert_comes_to_rest();
        }
    });
}
