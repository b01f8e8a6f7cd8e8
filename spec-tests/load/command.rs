//! Appendix C under load: the largest inputs, and the memory that they take.

#[cfg(target_os = "linux")]
mod memory;

use crate::support::*;

#[test]
fn rc_15_a_line_keeps_to_the_limit() {
    let (folder, line) = (Scratch::new(), line_selecting("spring").to_string());
    let mut serve = Serving::start(&folder, &[]);
    let padded = |length: usize| line.clone() + &" ".repeat(length - line.len());
    for length in [(16 << 20) + 1, 50_000_000] {
        assert_eq!(serve.refuses(padded(length)), "longer than the limit of 16 MiB");
    }
    assert_says(serve.takes(padded(16 << 20)), &["spring"]);
}
