//! How a descriptor names a program and a process.

use serde::{Deserialize, Serialize};

/// A program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct App {
    /// Its identifier on this platform (8.1).
    pub id: String,
    /// What it calls itself.
    #[serde(default)]
    pub name: String,
    /// Its own version.
    #[serde(default)]
    pub version: String,
}

/// A running app.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    /// Its identifier on this platform (8.1).
    pub id: String,
    /// Its process id.
    pub pid: u32,
}
