//! R8.23, R8.24: the app that was used last.

use super::*;

#[test]
fn r8_23_the_field_used_is_absent_or_false_until_the_first_use() {
    let used = |app: &App| read_json(app.provider.descriptor_path()).get("used").cloned();
    assert_eq!(used(&App::start()), None);

    let app = App::with(Builder::reports_use);
    app.show(selecting("a change in the background"));
    assert_eq!(used(&app), Some(json!(false)));
    app.provider.used();
    app.provider.will_report_use();
    assert_eq!(used(&app), Some(json!(true)));
}

#[test]
fn r8_23_the_modification_time_is_that_of_the_last_use_and_no_heartbeat_moves_it() {
    let app = App::with(|builder| builder.heartbeat(QUICK));
    let file = app.provider.descriptor_path();
    app.provider.used();
    let before = SystemTime::now();
    app.provider.used();
    let last_use = modified(file);
    assert!((before..=SystemTime::now()).contains(&last_use));

    await_heartbeat(file);
    assert_eq!(modified(file), last_use);
    fs::remove_file(file).unwrap();
    eventually("the file is back", || file.exists());
    assert_eq!(app.read().remote().descriptor().last_used(), Some(last_use));
}

#[test]
fn r8_24_the_app_with_the_latest_use_is_read_and_no_other_is_sent_anything() {
    let unranked = mock();
    let (folder, host) = (&unranked.folder, host_in(&unranked.folder));
    let mut apps = ["Mail", "Notes"].map(|name| Serving::app(folder, name));
    assert_says(host.read_last().unwrap_err(), &["no running app has reported a use"]);

    for (app, name) in [(0, "Mail"), (1, "Notes"), (0, "Mail")] {
        apps[app].is_used();
        // A file that is newer, but whose provider reports no use or has had none.
        unranked.publish(|descriptor| descriptor["used"] = if app == 0 { json!(false) } else { json!(null) });
        assert_eq!(selected(&host.read_last().unwrap()), name);
    }
    let ranked: Vec<_> = host.by_last_use().unwrap().iter().map(|app| app.descriptor().answers_for().pid).collect();
    assert_eq!(ranked, [apps[0].process.pid(), apps[1].process.pid(), us().pid]);
    assert_eq!(unranked.received().len(), 0);
}

#[test]
fn r8_24_an_earlier_app_is_not_read_in_place_of_one_that_fails() {
    let earlier = mock();
    make_old(&earlier.publish(|descriptor| descriptor["used"] = true.into()));
    let (host, mut last) = (host_in(&earlier.folder), Serving::app(&earlier.folder, "Mail"));
    last.is_used();
    last.refuses("?");
    assert_says(host.read_last().unwrap_err(), &["was not valid"]);

    let mut descriptor = read_json(&last.file);
    descriptor["endpoint"] = earlier.descriptor["endpoint"].clone();
    fs::write(&last.file, descriptor.to_string()).unwrap();
    assert_says(host.read_last().unwrap_err(), &["is not the one listening"]);
    descriptor["protocol"] = "0.3.0".into();
    fs::write(&last.file, descriptor.to_string()).unwrap();
    assert_says(host.read_last().unwrap_err(), &["was used last, but", "not 0.2.x"]);
    assert_eq!(earlier.received().len(), 0);

    // An app that has quit is out of the ranking.
    last.process.finish();
    assert_eq!(host.read_last().unwrap().app(), us());
}
