//! The calendar behind a descriptor's `started`.

use std::time::{SystemTime, UNIX_EPOCH};

/// The time to the second, as `2027-01-02T09:30:00Z`.
pub fn utc(time: SystemTime) -> String {
    let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let (mut year, mut month, mut day) = (1970, 1, seconds / 86_400);
    loop {
        let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let days = [31, 28 + u64::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
        if day < days {
            let (day, hour, minute, second) = (day + 1, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
            return format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z");
        }
        (year, month, day) = (year + month / 12, month % 12 + 1, day - days);
    }
}
