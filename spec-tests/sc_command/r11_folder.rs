//! C.3: `list` and `prune`.

use super::*;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;

/// No system gives out a pid this high.
const DEAD: u32 = 99_000_000;

/// Writes the mock's descriptor as that of another app and process, and gives the file's name.
fn left_by(mock: &Mock, app: &str, pid: u32) -> String {
    let (mut descriptor, name) = (mock.descriptor.clone(), format!("{app}.{pid}.json"));
    (descriptor["app"]["id"], descriptor["pid"]) = (app.into(), pid.into());
    mock.folder.write(&name, descriptor.to_string());
    name
}

#[test]
fn rc_11_list_shows_the_folder_in_use_and_why() {
    let home = Scratch::new();
    let set = done(typed(&home, "list"));
    assert_says(set, &[&format!("Folder: {} (set by AMBIENT_CONTEXT_DIR)\nNo descriptors", home.display())]);

    let mut list = typed(&home, "list --json");
    list.env_remove("AMBIENT_CONTEXT_DIR").env("HOME", &*home).env("XDG_STATE_HOME", "/x").env("TMPDIR", "/x");
    let under = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    let folder = home.join(under).join("AmbientContext/providers");
    assert_eq!(parsed(done(list)), json!({ "folder": folder, "why": "this platform's default", "files": [] }));
    assert!(home.files().is_empty(), "looking makes nothing");
}

#[test]
fn rc_11_a_usable_file_is_described_and_its_provider_is_sent_nothing() {
    let (mock, id, pid) = (mock_with(|_| {}), our_id(), std::process::id());
    mock.folder.write(&mock.file_name(), format!("\u{feff}{:#}", mock.descriptor).replace('\n', "\r\n"));
    let expected = json!([{
        "file": mock.file_name(), "usable": true, "app": id, "pid": pid, "name": "Notes",
        "instance": "5f0c1e9a7b3d2c48", "protocol": "0.2.4", "asks_consent": false
    }]);
    assert_eq!(parsed(done(typed(&mock.folder, "list --json")))["files"], expected);
    let entry = format!(
        "usable: Notes (app {id}, instance 5f0c1e9a7b3d2c48)\n  it does not report when it is used\n  \
         try: ambient-context read --pid {pid}\n"
    );
    assert!(done(typed(&mock.folder, "list")).ends_with(&format!("\n\n{}\n  {entry}", mock.file_name())));
    assert_eq!(mock.received().len(), 0);
}

#[test]
fn rc_11_each_other_file_has_the_check_that_it_fails_and_a_remedy() {
    let mock = mock_with(|_| {});
    let (folder, mut other) = (&mock.folder, Child::start(&mut Command::new("cat")));
    other.say("running");
    other.line();
    folder.write("empty.1.json", "");
    folder.write("notes.txt", "");
    fs::set_permissions(folder.write("open.1.json", ""), Permissions::from_mode(0o644)).unwrap();
    let cat = ambient_context::discovery::Process::of(other.pid()).unwrap().id;
    let expected = [
        ("empty.1.json", "not valid JSON", "remove"),
        ("notes.txt", "not named", "remove"),
        ("open.1.json", "0644", "chmod 600"),
        (&left_by(&mock, "crashed", DEAD), "not running", "prune"),
        (&left_by(&mock, "reused", other.pid()), "belongs to the app", "remove"),
        (&left_by(&mock, &cat, other.pid()), &format!("{} is not the one listening", other.pid()), "restart"),
    ];

    let (listing, text) = (parsed(done(typed(folder, "list --json"))), done(typed(folder, "list")));
    for (name, check, remedy) in expected {
        let file = listing["files"].as_array().unwrap().iter().find(|file| file["file"] == name).unwrap();
        let (said, advice) = (file["check"].as_str().unwrap(), file["remedy"].as_str().unwrap());
        assert_eq!(*file, json!({ "file": name, "usable": false, "check": said, "remedy": advice }));
        assert!(said.contains(check) && advice.contains(remedy), "{file}");
        assert_says(&text, &[&format!("\n{name}\n  ignored: {said}\n  remedy: {advice}\n")]);
    }
    assert_eq!(mock.received().len(), 0);
    assert_says(done(of_us(folder, "read")), &["two tides"]);
    assert_eq!(folder.files().len(), expected.len() + 1, "nothing is deleted");
}

#[test]
fn rc_11_a_folder_that_is_open_to_others_is_refused_by_every_subcommand() {
    let folder = Scratch::new();
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    for mut command in
        ["list", "prune", "serve"].map(|words| typed(&folder, words)).into_iter().chain([of_us(&folder, "read")])
    {
        let ended = run(&mut command);
        assert!(ended.status.code() == Some(1) && !ended.out.contains("No descriptors"), "{ended:?}");
        assert_says(ended.err, &[folder.to_str().unwrap(), "0755", "chmod 700"]);
    }
    let listing = parsed(run(&mut typed(&folder, "list --json")).out);
    assert_eq!((&listing["files"], &listing["remedy"]), (&json!([]), &json!("run chmod 700 on it")));
}

#[test]
fn rc_12_prune_removes_and_names_the_files_of_every_process_that_is_gone() {
    let mock = mock_with(|_| {});
    let a_year_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(365 * 86_400);
    File::open(mock.publish(|_| {})).unwrap().set_modified(a_year_ago).unwrap();
    mock.folder.write("notes.txt", "");
    left_by(&mock, "reused", std::process::id());
    let kept = mock.folder.files();

    let mut dead: Vec<_> = (0..4).map(|n| left_by(&mock, ["org.x", "org.x.2"][n % 2], DEAD + n as u32)).collect();
    dead.sort();
    let named: String = dead.iter().map(|name| format!("Removed {}\n", mock.folder.join(name).display())).collect();
    assert_eq!(done(typed(&mock.folder, "prune")), named);
    assert_eq!(mock.folder.files(), kept);
    assert_eq!(done(typed(&mock.folder, "prune")), "Nothing to remove.\n");
}
