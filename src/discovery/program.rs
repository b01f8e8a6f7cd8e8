//! Running the programs that say which app is in front. A child process can be given a deadline, and
//! cannot harm the host if it hangs or crashes.

use std::io::{self, ErrorKind, Read};
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Runs programs, all within one time limit.
pub(super) struct Programs {
    started: Instant,
    timeout: Duration,
}

impl Programs {
    pub fn within(timeout: Duration) -> Self {
        Self { started: Instant::now(), timeout }
    }

    /// What a program prints.
    pub fn output(&self, program: &str, args: &[&str]) -> Result<String, String> {
        self.run(program, args).map_err(|error| format!("running {program}: {error}"))
    }

    fn run(&self, program: &str, args: &[&str]) -> io::Result<String> {
        // It writes to a socket, because a read from a pipe cannot time out.
        let (ours, theirs) = UnixStream::pair()?;
        let stdout = OwnedFd::from(theirs);
        let mut child =
            Command::new(program).args(args).stdin(Stdio::null()).stdout(stdout).stderr(Stdio::null()).spawn()?;
        let output = self.read_to_end(ours);
        let _ = child.kill();
        let _ = child.wait();
        output
    }

    fn read_to_end(&self, mut socket: UnixStream) -> io::Result<String> {
        let mut output = Vec::new();
        let mut piece = [0; 8192];
        while let Some(time_left) = self.timeout.checked_sub(self.started.elapsed()) {
            // macOS refuses this once the child has closed its end, and the read then returns at once.
            let _ = socket.set_read_timeout(Some(time_left.max(Duration::from_millis(1))));
            match socket.read(&mut piece) {
                Ok(0) => return Ok(String::from_utf8_lossy_owned(output)),
                Ok(length) => output.extend(&piece[..length]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(_) => break,
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}
