//! An answer, laid out for a person.

use ambient_context::discovery::Descriptor;
use ambient_context::elements::{Block, Visit};
use ambient_context::operations::one_line;
use ambient_context::{Current, Element, Reading};

fn line(text: &str) -> String {
    one_line(text, 200)
}

/// RC.6: the app, its display line, the tree, the focus path and the selected content.
pub fn of(reading: &Reading, current: &Current) -> String {
    let (app, descriptor, root) = (reading.app(), reading.remote().descriptor(), &current.root);
    let name = line(root.title.as_ref().unwrap_or(&descriptor.app.name));
    let mut heading = format!("{name} (app {}, pid {}, instance {}", line(&app.id), app.pid, line(&current.instance));
    if descriptor.r#for.is_some() {
        let via = root.attributes.get("via").and_then(|via| via.as_str());
        heading += &format!(", via {}", line(via.unwrap_or("an unknown route")));
    }
    let mut lines = vec![heading + if current.sensitive { ", sensitive)" } else { ")" }];
    if let Some(display) = &current.display {
        lines.push(match &display.detail {
            Some(detail) => format!("{} — {detail}", display.title),
            None => display.title.clone(),
        });
    }
    lines.push(String::new());
    lines.extend(root.walk().map(entry));
    lines.push(String::new());

    let path: Vec<_> = root.focus_path().map(|element| line(element.title.as_ref().unwrap_or(&element.id))).collect();
    if !path.is_empty() {
        lines.push(format!("Focus: {}", path.join(" > ")));
    }
    for element in root.selection() {
        lines.push(format!("Selected #{}{}:", line(&element.id), quoted_title(element)));
        lines.extend(selected_blocks(element).into_iter().flat_map(content));
    }
    if root.selection().next().is_none() {
        lines.push("Nothing is selected.".into());
    }
    lines.join("\n")
}

/// RC.19: the text of the selected elements and of what is inside them.
pub fn selected_text(current: &Current) -> String {
    let blocks = current.root.selection().flat_map(selected_blocks);
    blocks.filter_map(|block| block.text.as_deref()).collect::<Vec<_>>().join("\n")
}

/// An app's name and id.
pub fn app_name(app: &Descriptor) -> String {
    format!("{} (app {})", line(&app.app.name), line(&app.answers_for().id))
}

/// How long ago an app was used.
pub fn last_use(app: &Descriptor) -> String {
    match app.seconds_since_use() {
        Some(seconds @ ..120) => format!("last used {seconds} s ago"),
        Some(seconds @ ..7200) => format!("last used {} min ago", seconds / 60),
        Some(seconds) => format!("last used {} h ago", seconds / 3600),
        None if app.reports_use() => "not used yet".into(),
        None => "it does not report when it is used".into(),
    }
}

fn quoted_title(element: &Element) -> String {
    element.title.as_ref().map(|title| format!(" \"{}\"", line(title))).unwrap_or_default()
}

fn entry(Visit { element, depth, visible }: Visit) -> String {
    let mut entry = format!("{}{:?}", "  ".repeat(depth), element.role);
    if let Some(subrole) = &element.subrole {
        entry += &format!(" ({})", line(subrole));
    }
    entry += &format!("{} #{}", quoted_title(element), line(&element.id));
    let states = [
        (element.selected, "selected"),
        (element.focused, "focused"),
        (element.hovered, "hovered"),
        (!visible, "not visible"),
    ];
    for (holds, state) in states {
        if holds {
            entry += &format!(" [{state}]");
        }
    }
    entry
}

/// A selected element's content, and that of what is inside it unless that is listed by itself.
fn selected_blocks(element: &Element) -> Vec<&Block> {
    let inside = element.children.iter().filter(|child| !child.selected).flat_map(selected_blocks);
    element.content.iter().chain(inside).collect()
}

/// Indented, so that no text of the app's can pass for a line of ours.
fn content(block: &Block) -> Vec<String> {
    match &block.text {
        Some(text) => text.lines().map(|text| format!("  {text}")).collect(),
        None => {
            let what = ["uri", "mimeType"].iter().find_map(|field| block.fields.get(*field)?.as_str());
            vec![format!("  [{:?}{}]", block.r#type, what.map(|what| format!(" {}", line(what))).unwrap_or_default())]
        }
    }
}
