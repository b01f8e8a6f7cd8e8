//! 8.2: the small picture that an app ships for hosts to draw.

use super::{Process, folder::read_plain_file, profile};

const MAX_FAVICON: u64 = 256 << 10;

/// An app's favicon. Draw an SVG without running its scripts or loading what it refers to.
///
/// ```
/// let app = ambient_context::discovery::Process::of(std::process::id())?;
/// assert_eq!(app.favicon(), None); // this program ships none
/// # Ok::<(), ambient_context::discovery::Ignored>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Favicon {
    /// The bytes of `favicon.svg`.
    Svg(Vec<u8>),
    /// The bytes of `favicon.png`.
    Png(Vec<u8>),
}

impl Process {
    /// The favicon in the installed app. The system says where that is; no provider does (R8.22).
    pub fn favicon(&self) -> Option<Favicon> {
        let resources = profile::resources(self.pid).filter(|_| Self::of(self.pid).is_ok_and(|now| now == *self))?;
        let read = |name| read_plain_file(&resources.join(name), MAX_FAVICON).ok().map(|(_, bytes)| bytes);
        let svg = read("favicon.svg").filter(|bytes| bytes.windows(4).any(|text| text == b"<svg"));
        let png = || read("favicon.png").filter(|bytes| bytes.starts_with(b"\x89PNG\r\n\x1a\n"));
        svg.map(Favicon::Svg).or_else(|| png().map(Favicon::Png))
    }
}
