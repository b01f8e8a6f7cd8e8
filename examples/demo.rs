//! The whole protocol in two processes: `cargo run --example demo [FILE]`.
//!
//! This program is the host. It starts a copy of itself as a tiny viewer that has FILE open, and
//! learns what is selected there through the protocol alone.
use ambient_context::{Answer, Element, Host, Location, Provider, Reading, Rect, Role, Source, SourceError};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

const VIEWER: &str = "--as-viewer";

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = match &args[..] {
        [] => host(concat!(env!("CARGO_MANIFEST_DIR"), "/README.md").as_ref()),
        [file] => host(file.as_ref()),
        [role, file] if role == VIEWER => viewer(file.as_ref()),
        _ => Err("usage: demo [FILE]".into()),
    };
    if let Err(why) = outcome {
        eprintln!("demo: {why}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn host(file: &std::path::Path) -> Result<(), SourceError> {
    let mut command = Command::new(std::env::current_exe()?);
    let mut viewer = command.arg(VIEWER).arg(file).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut keyboard = viewer.stdin.take().ok_or("no pipe")?;
    let descriptor = BufReader::new(viewer.stdout.take().ok_or("no pipe")?).lines().next();
    let descriptor = descriptor.ok_or("the viewer did not start")??;
    println!("A viewer, pid {}, has published {descriptor}", viewer.id());

    let reading = Host::new()?.timeout(Duration::from_secs(10)).read(viewer.id())?;
    println!("Checked: the file's privacy, the process, its app id, the version, the port's owner, the instance.\n");
    show(&reading)?;

    let mut watch = reading.watch()?;
    writeln!(keyboard, "select the next passage")?;
    let reading = watch.next().ok_or("the watch ended early")??;
    println!("The watch reported a change.\n");
    show(&reading)?;

    drop((watch, keyboard));
    viewer.wait()?;
    if std::fs::exists(descriptor)? {
        return Err("the descriptor was left behind".into());
    }
    println!("The viewer has quit, and its descriptor is gone.");
    Ok(())
}

fn show(reading: &Reading) -> Result<(), SourceError> {
    if let Some(display) = reading.display() {
        println!("{}, {}", display.title, display.detail.as_deref().unwrap_or_default());
    }
    let root = &reading.for_agent(&[])?.root;
    for line in root.selected_text().flat_map(str::lines) {
        println!("  > {}", ambient_context::operations::one_line(line, 200));
    }
    for element in root.selection() {
        for Rect { x, y, w, h } in reading.locate(&element.id)?.rects {
            println!("  {} is on screen at x {x}, y {y}, {w} wide, {h} high\n", element.id);
        }
    }
    Ok(())
}

/// Shows a file's paragraphs, and selects the next one at each line of input.
struct Viewer {
    title: String,
    /// Each paragraph's first line number, and its lines.
    passages: Vec<(usize, Vec<String>)>,
    selections: Arc<AtomicUsize>,
}

fn viewer(file: &std::path::Path) -> Result<(), SourceError> {
    let text = std::fs::read_to_string(file).map_err(|error| format!("cannot read {file:?}: {error}"))?;
    let lines: Vec<_> = (1..).zip(text.trim_start_matches('\u{feff}').lines()).collect();
    let paragraphs = lines.split(|(_, line)| line.trim().is_empty()).filter(|lines| !lines.is_empty());
    let passages: Vec<_> = paragraphs.map(|p| (p[0].0, p.iter().map(|(_, line)| line.to_string()).collect())).collect();
    if passages.is_empty() {
        return Err(format!("{file:?} has no text to select").into());
    }
    let (title, selections) = (file.file_name().unwrap_or_default().to_string_lossy().into(), Arc::default());
    let viewer = Viewer { title, passages, selections: Arc::clone(&selections) };
    let provider = Provider::builder("Demo viewer", "1.0").locate().watch().start(viewer)?;
    println!("{}", provider.descriptor_path().display());
    for _ in std::io::stdin().lines() {
        selections.fetch_add(1, SeqCst);
        provider.changed();
    }
    Ok(())
}

impl Source for Viewer {
    fn current(&self) -> Result<Answer, SourceError> {
        let number = self.selections.load(SeqCst);
        let (first, lines) = &self.passages[number % self.passages.len()];
        let last = first + lines.len() - 1;
        let passage = Element::new(format!("sel-{number}"), Role::Text).selected().text(lines.join("\n"));
        let document = Element::new("doc-1", Role::Document).title(&self.title).focused();
        let document = document.child(passage.attribute("lines", [*first, last]));
        let app = Element::new("app", Role::Application).title("Demo viewer").child(document);
        Ok(Answer::new(app)?.display(&self.title, Some(&format!("lines {first}–{last}"))))
    }

    /// The viewer draws nothing. It answers as if it filled the screen with cells of 8 by 16 points.
    fn locate(&self, id: &str) -> Option<Location> {
        let number = (0..=self.selections.load(SeqCst)).find(|number| id == format!("sel-{number}"))?;
        let (first, lines) = &self.passages[number % self.passages.len()];
        let columns = lines.iter().map(|line| line.chars().count()).max()?;
        let (y, w, h) = ((first - 1) as f64 * 16.0, columns as f64 * 8.0, lines.len() as f64 * 16.0);
        Some(Location::visible(id, [Rect { x: 0.0, y, w, h }]))
    }
}
