//! Taking turns, and printing a row.

use std::time::{Duration, Instant};

pub const ROUNDS: usize = 9;
const TURN: Duration = Duration::from_millis(60);

/// A name, and a function that does the work once and says how long it took.
pub type Contender<'a> = (&'a str, Box<dyn FnMut() -> Duration + 'a>);

/// Times `work`, but not the dropping of what it returns.
pub fn timed<'a, T>(name: &'a str, mut work: impl FnMut() -> T + 'a) -> Contender<'a> {
    let once = move || {
        let started = Instant::now();
        let result = std::hint::black_box(work());
        (started.elapsed(), result).0
    };
    self_timed(name, once)
}

/// For work that says itself how long the part that counts took.
pub fn self_timed<'a>(name: &'a str, work: impl FnMut() -> Duration + 'a) -> Contender<'a> {
    (name, Box::new(work))
}

/// Prints each contender's times, and how many times as long as the first one's they are.
pub fn row<'a>(title: &str, contenders: impl IntoIterator<Item = Contender<'a>>) {
    let mut contenders: Vec<_> = contenders.into_iter().map(|contender| (contender, Vec::new())).collect();
    for round in 0..=ROUNDS {
        for ((_, once), times) in &mut contenders {
            let started = Instant::now();
            while started.elapsed() < TURN {
                times.push(once());
            }
            // The first round only warms up.
            times.retain(|_| round > 0);
        }
    }
    print!("  {title:44}");
    let mut first = None;
    for ((name, _), times) in &mut contenders {
        times.sort();
        let [median, p99] = [50, 99].map(|percent| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1e3);
        print!("  {name} {median:.3} ms ({p99:.3})");
        match first {
            Some(first) => print!(" = {:.2}x", median / first),
            None => first = Some(median),
        }
    }
    println!();
}
