//! Making and comparing random strings: tokens, instances and the like.

/// `N` random bytes from the operating system, in hexadecimal.
pub fn random_hex<const N: usize>() -> std::io::Result<String> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Compares secrets in a time that does not tell where they differ.
pub fn same_secret(a: &str, b: &str) -> bool {
    let mut difference = 0;
    for (a, b) in a.bytes().zip(b.bytes()) {
        difference = std::hint::black_box(difference | (a ^ b));
    }
    difference == 0 && a.len() == b.len()
}
