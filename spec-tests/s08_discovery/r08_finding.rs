//! R8.8 to R8.11: step 2, from a process to its descriptor.

use super::*;
use std::os::unix::fs::{chown, symlink};

const NOBODY: u32 = 65534;

/// What a host, `prune` and a provider each say about a folder that they refuse.
fn refusals(folder: &Path) -> [String; 4] {
    let provider = builder(folder).start(|| Ok(notes())).unwrap_err().to_string();
    let (survey, prune) = (Folder::at(folder).survey().unwrap_err(), Folder::at(folder).prune().unwrap_err());
    [refusal(folder, us().pid), survey.to_string(), prune.to_string(), provider]
}

#[test]
fn r8_08_a_folder_or_file_that_is_open_to_others_is_refused_and_left_as_it_is() {
    let mock = mock();
    let file = mock.folder.join(mock.file_name());
    for bit in [0o040, 0o020, 0o010, 0o004, 0o002, 0o001] {
        chmod(&mock.folder, 0o700 | bit);
        for said in refusals(&mock.folder) {
            assert_says(said, &[mock.folder.to_str().unwrap(), &format!("(mode 0{:o})", 0o700 | bit), "chmod 700"]);
        }
        assert_eq!((mode(&mock.folder), read_json(&file)), (0o700 | bit, mock.descriptor.clone()));
        chmod(&mock.folder, 0o700);

        chmod(&file, 0o600 | bit);
        let words = [file.to_str().unwrap(), &format!("(mode 0{:o})", 0o600 | bit), "chmod 600"];
        assert_says(mock.read().unwrap_err(), &words);
        assert_eq!(mode(&file), 0o600 | bit);
    }
    chmod(&file, 0o400);
    assert!(mock.read().is_ok() && mock.received().len() == 1);
    for said in refusals(&file) {
        assert_says(said, &["not a directory"]);
    }
}

#[test]
fn r8_08_a_folder_or_file_of_someone_elses_is_refused() {
    alone("", || {
        if !is_root() {
            // Only root can give a file away, but this folder is root's anyway.
            return assert_says(refusal(Path::new("/"), us().pid), &["belongs to user 0", "chown"]);
        }
        let mock = mock();
        let file = mock.folder.join(mock.file_name());
        chown(&file, Some(NOBODY), None).unwrap();
        assert_says(mock.read().unwrap_err(), &[file.to_str().unwrap(), "(mode 0600) belongs to user 65534", "chown"]);
        chown(&mock.folder, Some(NOBODY), None).and(chown(&file, Some(0), None)).unwrap();
        for said in refusals(&mock.folder) {
            assert_says(said, &[mock.folder.to_str().unwrap(), "(mode 0700) belongs to user 65534", "chown"]);
        }

        // As the folder's user, who cannot even open the file that `sudo` has left, or inspect root's process.
        // SAFETY: takes only a number, and this process runs no other test.
        let become_user = |user| assert_eq!(unsafe { libc::seteuid(user) }, 0);
        let (_child, roots) = bystander();
        become_user(NOBODY);
        let (unreadable, uninspectable) = (refusal(&mock.folder, us().pid), refusal(&mock.folder, roots.pid));
        become_user(0);
        assert_says(unreadable, &[file.to_str().unwrap(), "(mode 0600) belongs to user 0", "chown"]);
        assert!(cfg!(target_os = "macos") || uninspectable.contains("cannot inspect process"), "{uninspectable}");
    });
}

#[test]
fn r8_09_a_bad_file_is_ignored_with_its_reason_and_hides_no_other() {
    let (mock, elsewhere) = (mock(), mock());
    type Make<'a> = &'a dyn Fn(&Path);
    let text = |text: &'static str| move |path: &Path| fs::write(path, text).unwrap();
    let files: [(Make, &str); 9] = [
        (&text(""), "not valid JSON"),
        (&text(r#"{ "protocol": "0.2.4", "app": {"#), "not valid JSON"),
        (&text("[]"), "not valid JSON"),
        (&text(r#"{ "protocol": "0.2.4" }"#), "missing field"),
        (&|path| fs::create_dir(path).map(|()| chmod(path, 0o750)).unwrap(), "a folder (mode 0750)"),
        (&|path| drop(output(Command::new("mkfifo").arg(path))), "a FIFO"),
        (&|path| symlink(elsewhere.folder.join(elsewhere.file_name()), path).unwrap(), "a symlink"),
        (&|path| symlink("nowhere", path).unwrap(), "a symlink"),
        (&|path| fs::File::create(path).unwrap().set_len(1 << 30).unwrap(), "limit of 64 KiB"),
    ];
    for (number, (make, reason)) in files.into_iter().enumerate() {
        let apart = Scratch::new();
        let [own, other] = [apart.join(mock.file_name()), mock.folder.join(format!("bad-{number}.{}.json", us().pid))];
        for path in [&own, &other] {
            make(path);
            if path.symlink_metadata().unwrap().is_file() {
                chmod(path, 0o600);
            }
        }
        assert_says(refusal(&apart, us().pid), &[reason, "remedy: remove the file"]);
        let survey = Folder::at(&mock.folder).survey().unwrap();
        assert_says(survey.into_iter().find(|(path, _)| *path == other).unwrap().1.unwrap_err(), &[reason]);
        assert!(mock.read().is_ok());
    }
    assert_eq!(elsewhere.received().len(), 0);
}

#[test]
fn r8_09_a_descriptor_needs_its_fields_and_keeps_to_the_limit() {
    let mock = mock();
    for field in ["protocol", "app", "pid", "instance", "endpoint", "token"] {
        mock.publish(|descriptor| drop(descriptor.as_object_mut().unwrap().remove(field)));
        assert_says(mock.read().unwrap_err(), &["missing field", field]);
    }
    let padded = |length: usize| {
        let json = mock.descriptor.to_string();
        mock.folder.write(&mock.file_name(), " ".repeat(length - json.len()) + &json);
        mock.read()
    };
    assert!(padded(64 << 10).is_ok());
    assert_says(padded((64 << 10) + 1).unwrap_err(), &["limit of 64 KiB"]);
}

#[test]
fn r8_10_a_descriptor_must_match_its_name_and_have_a_supported_version() {
    let mock = mock();
    for (field, value, reason) in [
        ("/pid", json!(DEAD), "does not match its file name"),
        ("/app/id", json!("other"), "does not match its file name"),
        ("/protocol", json!("0.3.0"), "version \"0.3.0\", not 0.2.x (remedy: update"),
        ("/protocol", json!("9".repeat(5000)), "version \"99999999999999999999\", not"),
    ] {
        mock.publish(|descriptor| *descriptor.pointer_mut(field).unwrap() = value);
        assert_says(mock.read().unwrap_err(), &[reason]);
    }
    mock.publish(|descriptor| descriptor["for"] = json!(us()));
    assert_says(mock.read().unwrap_err(), &["does not match its file name", ".for."]);
    mock.publish(|descriptor| *descriptor = json!({ "protocol": "1.0.0", "shape": "another" }));
    assert_says(mock.read().unwrap_err(), &["version \"1.0.0\""]);
    assert_eq!(mock.received().len(), 0);
}

#[test]
fn r8_10_a_pid_that_now_belongs_to_another_program_is_ignored() {
    let (mock, (_child, cat)) = (mock(), bystander());
    claim(&mock, &Process { id: "org.example.notes".into(), pid: cat.pid });
    let reason = format!("pid {} belongs to the app {:?}, not to \"org.example.notes\"", cat.pid, cat.id);
    assert_says(refusal(&mock.folder, cat.pid), &[&reason]);
    assert_eq!(mock.received().len(), 0);
}

#[test]
fn r8_10_a_descriptor_whose_process_is_not_running_is_ignored() {
    let mock = mock();
    claim(&mock, &Process { pid: DEAD, ..us() });
    assert_says(refusal(&mock.folder, DEAD), &["process 2000000000 is not running", "prune"]);
    assert_eq!(host_in(&mock.folder).running().unwrap().len(), 1);
    assert_eq!(mock.received().len(), 0);
}

#[test]
fn r8_11_helpers_count_only_while_no_file_has_the_apps_own_name() {
    let mock = mock();
    fs::remove_file(mock.folder.join(mock.file_name())).unwrap();
    let helper = helper(&mock.folder, true);
    let own = mock.publish(|_| {});
    assert_eq!(mock.read().unwrap().remote().descriptor().pid, us().pid);
    let survey = Folder::at(&mock.folder).survey().unwrap();
    assert_says(survey[0].1.as_ref().unwrap_err(), &["has its own descriptor"]);

    fs::write(&own, "").unwrap();
    assert_says(mock.read().unwrap_err(), &["not valid JSON"]);
    fs::remove_file(&own).and_then(|()| symlink("nowhere", &own)).unwrap();
    assert_says(mock.read().unwrap_err(), &["a symlink"]);
    fs::remove_file(own).unwrap();
    let reading = mock.read().unwrap();
    assert_eq!((reading.app(), selected(&reading)), (us(), helper.pid().to_string()));
}

#[test]
fn r8_11_a_helper_must_be_a_running_child_of_the_app_that_it_names() {
    let (mock, (_first, child), (_second, sibling)) = (mock(), bystander(), bystander());
    fs::remove_file(mock.folder.join(mock.file_name())).unwrap();
    let other = Process { id: "other".into(), ..us() };
    for (app, helper, claimed, reason) in [
        (us(), child.pid, json!(other), "does not match its file name"),
        (us(), child.pid, json!(Process { pid: sibling.pid, ..us() }), "does not match its file name"),
        (us(), child.pid, Value::Null, "does not match its file name"),
        (other.clone(), child.pid, json!(other), "belongs to the app"),
        (us(), DEAD, json!(us()), "is not running"),
        (us(), us().pid, json!(us()), "is not the direct parent"),
        (sibling.clone(), child.pid, json!(sibling), "is not the direct parent"),
    ] {
        let file = claim_helper(&mock, &app, helper, |descriptor| descriptor["for"] = claimed);
        assert_says(refusal(&mock.folder, app.pid), &[reason]);
        fs::remove_file(file).unwrap();
    }
    let shell = Child::start(Command::new("/bin/sh").args(["-c", "/bin/sh -c 'echo $$; read line'; exit"]));
    let grandchild = claim_helper(&mock, &us(), shell.line().parse().unwrap(), |_| {});
    assert_says(refusal(&mock.folder, us().pid), &["is not the direct parent", "no shell between"]);
    fs::remove_file(grandchild).unwrap();

    // A crash's leftovers, on either side in the folder, hide neither a helper nor what is wrong with it.
    for dead in [0, 999_999_999] {
        claim_helper(&mock, &us(), dead, |_| {});
    }
    claim_helper(&mock, &us(), child.pid, |descriptor| descriptor["pid"] = sibling.pid.into());
    assert_says(refusal(&mock.folder, us().pid), &["does not match its file name"]);
    claim_helper(&mock, &us(), child.pid, |_| {});
    let found = Folder::at(&mock.folder).find(us().pid).unwrap();
    assert_eq!(found.iter().map(|helper| helper.pid).collect::<Vec<_>>(), [child.pid]);
}
