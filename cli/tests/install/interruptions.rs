//! Ctrl-C and its kin, sent while each kind of work has far to go.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use libc::{SIGHUP, SIGINT, SIGTERM};

use crate::support::{COPY, Folder, OLD_OUTPUT, finish};

const CHURN: &str =
    "run code.co --kernel churn --grid 30000 --block 64 --arg out:out.bin:4 --arg u32:30000";

/// A tool that is a wrapper around another process, and never answers.
#[cfg(feature = "solver")]
const SLEEPER: &str = "sleep 600 & echo $$ $! > tmp/new && mv tmp/new pids; wait";

struct Running {
    child: Child,
    errors: BufReader<ChildStderr>,
}

impl Running {
    /// The tests may themselves have been started with signals ignored, as a shell's `&` does.
    #[allow(unsafe_code, reason = "nothing else changes how a child takes a signal")]
    fn start(command: &mut Command) -> Self {
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                for signal in [SIGINT, SIGTERM, SIGHUP] {
                    libc::signal(signal, libc::SIG_DFL);
                }
                Ok(())
            });
        }
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        Running { errors: BufReader::new(child.stderr.take().unwrap()), child }
    }

    fn wait_for_line(&mut self, part: &str) {
        let mut seen = String::new();
        while !seen.contains(part) {
            assert_ne!(self.errors.read_line(&mut seen).unwrap(), 0, "no `{part}` in:\n{seen}");
        }
    }

    fn send(&self, signal: i32) {
        let line = format!("kill -{signal} {}", self.child.id());
        finish(Command::new("sh").args(["-c", &line])).ends(0, &[]);
    }

    /// Checks that it dies of the signal and leaves nothing behind, and gives the rest of what it said.
    fn stop(mut self, signal: i32, folder: &Folder) -> String {
        self.send(signal);
        until(|| self.child.try_wait().unwrap().is_some());
        let mut rest = String::new();
        self.errors.read_to_string(&mut rest).unwrap();
        assert_eq!(self.child.wait().unwrap().signal(), Some(signal), "{rest}");
        assert!(rest.contains("interrupted; ") && !rest.contains("error"), "{rest}");
        assert_eq!(folder.read("out.bin"), OLD_OUTPUT);
        assert_eq!(folder.names("tmp"), [""; 0]);
        assert!(!has_unfinished_file(folder));
        rest
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
    }
}

#[track_caller]
fn until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(50), "it never happened");
        thread::sleep(Duration::from_millis(5));
    }
}

fn has_unfinished_file(folder: &Folder) -> bool {
    folder.names(".").iter().any(|name| name.starts_with(".wavelift"))
}

/// The fields of a process's `stat` after its name, or none if it is gone.
fn stat(pid: &str) -> Vec<String> {
    let text = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    text.rsplit(')').next().unwrap().split_whitespace().map(String::from).collect()
}

/// Until it has computed for a fifth of a second.
fn wait_until_busy(running: &Running) {
    const USER_TICKS: usize = 11;
    until(|| stat(&running.child.id().to_string())[USER_TICKS].parse::<u64>().unwrap() >= 20);
}

fn stop_with_its_tool(folder: &Folder, command: &mut Command) {
    let running = Running::start(command);
    until(|| folder.path("pids").exists());
    running.stop(SIGINT, folder);
    for pid in folder.read("pids").split_whitespace() {
        until(|| stat(pid).first().is_none_or(|state| state == "Z"));
    }
}

#[test]
fn a_dispatch_is_aborted_before_the_process_ends() {
    let folder = Folder::new();
    let line = format!("{CHURN} --device llvmpipe");
    let mut running = Running::start(&mut folder.troubled(&line, "none"));
    running.wait_for_line("loader: running");
    let rest = running.stop(SIGINT, &folder);
    assert!(rest.contains("loader: finished"), "{rest}");
}

#[test]
fn the_interpreter_ends_by_whichever_signal_it_gets() {
    let folder = Folder::new();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let running = Running::start(&mut folder.command(&format!("{CHURN} --device cpu")));
        wait_until_busy(&running);
        running.stop(signal, &folder);
    }
}

#[test]
fn a_signal_that_was_ignored_stays_so() {
    let folder = Folder::new();
    let mut command = Command::new("nohup");
    command.arg(env!("CARGO_BIN_EXE_wavelift")).args(CHURN.split(' ')).args(["--device", "cpu"]);
    let running = Running::start(command.current_dir(folder.path(".")).stdin(Stdio::null()));
    wait_until_busy(&running);
    running.send(SIGHUP);
    running.stop(SIGTERM, &folder);
}

#[test]
fn a_driver_s_compiler_is_not_waited_for() {
    let folder = Folder::new();
    let mut running = Running::start(&mut folder.troubled(COPY, "compile 2"));
    running.wait_for_line("loader: struck");
    running.stop(SIGINT, &folder);
}

#[test]
fn an_output_that_is_half_way_is_taken_back() {
    let folder = Folder::new();
    finish(Command::new("mkfifo").arg(folder.path("unread"))).ends(0, &[]);
    let line = COPY.replace("in:in.bin", "inout:in.bin:unread --device cpu");
    let running = Running::start(&mut folder.command(&line));
    until(|| has_unfinished_file(&folder));
    running.stop(SIGINT, &folder);
}

#[cfg(feature = "solver")]
#[test]
fn a_solve_takes_its_assembler_with_it() {
    let folder = Folder::new();
    folder.script("sleeper", SLEEPER);
    let line = "solve --assembler ./sleeper --assembler-timeout 600";
    stop_with_its_tool(&folder, &mut folder.command(line));
}

#[test]
fn assembling_a_file_leaves_no_tool_and_no_folder() {
    let folder = Folder::new();
    folder.script("llvm-mc", "echo $$ > tmp/new && mv tmp/new pids; exec sleep 600");
    folder.write("code.s", "s_endpgm");
    stop_with_its_tool(&folder, folder.command("disasm code.s").env("WAVELIFT_LLVM", "."));
}
