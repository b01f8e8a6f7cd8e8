//! A.6: the project lock.

use super::editor::*;
use crate::support::*;
use ambient_context::consent::ProjectLock;
use std::{fs, os::unix::fs::symlink, path::Path};

#[test]
fn ra_21_every_later_opener_is_told_until_the_last_has_left() {
    let (project, other) = (Scratch::new(), Scratch::new());
    let take = |path: &Path| ProjectLock::take(path).unwrap();
    let (first, second) = (take(&project), take(&project));
    assert_eq!([first.contested(), second.contested(), take(&other).contested()], [false, true, false]);
    drop(first);
    assert!(take(&project).contested());
    drop(second);
    assert!(!take(&project).contested() && project.files().is_empty());

    let exclusive = fs::File::open(&other).unwrap();
    exclusive.lock().unwrap();
    assert!(take(&other).contested() && ProjectLock::take(project.join("missing")).is_err());
}

#[test]
fn ra_21_a_second_editor_is_warned_by_any_path_until_the_first_is_killed() {
    let (folder, project, links) = (Scratch::new(), project("one"), Scratch::new());
    let (link, open) = (links.join("link"), |path: &Path| format!("open {}", path.display()));
    symlink(&project, &link).unwrap();
    let (mut first, mut second) = (Editor::on(&folder, &project), Editor::off(&folder));
    first.ok(open(&link));
    for path in [&*project, &link] {
        assert_says(second.run(open(path)), &["warning: another instance", "--anyway"]);
        assert_says(second.run("close"), &["no project is open"]);
    }
    second.ok(format!("open --anyway {}", link.display())).ok("select 1 1").ok("close");
    assert_says(second.run(open(&project)), &["warning"]);
    first.child.signal(libc::SIGKILL);
    first.child.wait();
    second.ok(open(&project));
}
