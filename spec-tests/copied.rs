//! The modules that are offered for copying, each under a foreign parent with only the modules that
//! its documentation names. If one reaches for anything else, this does not compile.

// A program that copies a module uses only part of it, and the same file stands in several programs.
#![allow(dead_code, unused_imports, clippy::duplicate_mod)]

use serde_json::json;
use std::time::Duration;

#[path = "../src"]
mod with_versioning {
    pub mod versioning;
}

#[path = "../src"]
mod with_elements {
    pub mod elements;
}

#[path = "../src"]
mod with_locations {
    mod elements;
    pub mod locations;
}

#[path = "../src"]
mod with_operations {
    pub mod elements;
    mod locations;
    pub mod operations;
    mod versioning;
}

#[path = "../src"]
mod with_discovery {
    pub mod discovery;
    mod versioning;
}

/// Sections 4 to 10, as an app would copy them.
#[path = "../src"]
mod in_an_app {
    pub mod binding;
    pub mod discovery;
    pub mod elements;
    pub mod locations;
    pub mod operations;
    pub mod rules;
    pub mod versioning;
}

/// The same again, as an assistant would copy them. It shares no type with the app.
#[path = "../src"]
mod in_an_assistant {
    pub mod binding;
    pub mod discovery;
    pub mod elements;
    pub mod locations;
    pub mod operations;
    pub mod rules;
    pub mod versioning;
}

#[test]
fn a_copied_host_reads_locates_and_watches_a_copied_provider() {
    use in_an_app::elements::{Element, Role};
    use in_an_app::{locations::Location, operations::Answer, rules::Provider};
    use in_an_assistant::rules::{Host, Reading};

    let selecting = |text| {
        let passage = Element::new("sel-1", Role::Text).selected().text(text);
        Answer::new(Element::new("app", Role::Application).child(passage)).unwrap()
    };
    let selected = |reading: &Reading| reading.confirmed().root.selected_text().collect::<String>();
    let path = std::env::temp_dir().join(format!("ambient-copied-both-{}", std::process::id()));
    let provider = Provider::builder("Notes", "1.0").folder(&path).locate().start_snapshot().unwrap();
    provider.set_with_locations(selecting("High water"), [Location::offscreen("sel-1")]);

    let reading = Host::in_folder(&path).timeout(Duration::from_secs(30)).read(std::process::id()).unwrap();
    assert_eq!(selected(&reading), "High water");
    assert_eq!(json!(reading.locate("sel-1").unwrap()), json!({ "id": "sel-1", "state": "offscreen" }));
    let mut watch = reading.watch().unwrap();
    provider.set(selecting("Low water"));
    assert_eq!(selected(&watch.next().unwrap().unwrap()), "Low water");
    drop(provider);
    std::fs::remove_dir(path).unwrap();
}

#[test]
fn the_copied_data_modules_work() {
    assert!(with_versioning::versioning::supported(ambient_context::versioning::PROTOCOL));
    let root = with_elements::elements::Element::new("app", with_elements::elements::Role::Application);
    assert_eq!(json!(root), json!({ "id": "app", "role": "Application" }));
    assert_eq!(json!(with_locations::locations::Location::gone("app")), json!({ "id": "app", "state": "gone" }));
    let answer = with_operations::operations::Answer::new(serde_json::from_value(json!(root)).unwrap());
    assert_eq!(answer.unwrap().root().id, "app");
}

#[test]
fn the_copied_discovery_finds_a_provider_and_publishes_one() {
    use with_discovery::discovery::{Descriptor, Folder};
    let (pid, path) = (std::process::id(), std::env::temp_dir().join(format!("ambient-copied-{}", std::process::id())));
    let nothing = || Err("nothing is open".into());
    let provider = ambient_context::Provider::builder("Notes", "1.0").folder(&path).start(nothing).unwrap();
    let found = Folder::at(&path).find(pid).unwrap().remove(0);
    let endpoint = found.check_endpoint().unwrap();
    let written = std::fs::read_to_string(provider.descriptor_path()).unwrap();
    assert!([endpoint.url, endpoint.token].iter().all(|field| written.contains(&format!("{field:?}"))));
    drop(provider);

    let descriptor = Descriptor::new("Copy", "1.0", "run-1", endpoint.url, "token").unwrap();
    let publication = Folder::at(&path).publish(descriptor, Duration::from_secs(15)).unwrap();
    assert_eq!(ambient_context::discovery::Folder::at(&path).find(pid).unwrap()[0].app.name, "Copy");
    drop(publication);
    std::fs::remove_dir(path).unwrap();
}
