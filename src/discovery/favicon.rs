//! 8.2: the small picture that an app ships for hosts to draw.

use super::{app::Process, file::read_plain_file, profile};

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
        // The pid may have gone to another app since this `Process` was made.
        if Self::of(self.pid).ok()? != *self {
            return None;
        }
        let resources = profile::resources(self.pid)?;
        if let Ok((_, svg)) = read_plain_file(&resources.join("favicon.svg"), MAX_FAVICON)
            && svg.windows(4).any(|text| text == b"<svg")
        {
            return Some(Favicon::Svg(svg));
        }
        let (_, png) = read_plain_file(&resources.join("favicon.png"), MAX_FAVICON).ok()?;
        png.starts_with(b"\x89PNG\r\n\x1a\n").then_some(Favicon::Png(png))
    }
}
