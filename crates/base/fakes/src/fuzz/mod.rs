//! Feeds a parser mutated copies of the inputs that its tests use. `docs/robustness.md` says how.

mod mutation;
mod seeds;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use self::mutation::Mutator;
pub use self::seeds::{contents, quoted};

const LONGER: &str = "BUMPGATE_FUZZ";
/// Unoptimised frames are several times as large as those that a worker thread's 2 MiB must hold.
const STACK_BYTES: usize = 8 << 20;
const HANG: Duration = Duration::from_mins(2);
const MAX_RESIDENT_KIB: u64 = 4 << 20;
/// Larger inputs are tried, and not mutated further.
const MAX_BRED_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub bytes: &'a [u8],
    /// What it was made from, for a target that compares two sides.
    pub parent: &'a [u8],
}

impl<'a> Input<'a> {
    pub fn text(self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.bytes)
    }
}

/// Tries `count` inputs, or `BUMPGATE_FUZZ` times as many, and fails if one panics, hangs or eats
/// the memory. `read` says whether it understood an input: only those are mutated, seeds included.
pub fn run(
    count: usize,
    seeds: impl IntoIterator<Item = impl Into<Vec<u8>>>,
    read: impl FnMut(Input<'_>) -> bool + Send,
) {
    let number = |name| env::var(name).map_or(1, |it| it.parse::<usize>().expect(name));
    let name = thread::current().name().unwrap().replace("::", "-");
    let seeds: Vec<_> = seeds.into_iter().map(Into::into).collect();
    // An overflow of the stack ends the process, and leaves this behind.
    let file = tempfile::NamedTempFile::with_prefix(format!("fuzz-{name}-")).unwrap();
    let (pulse, pulses) = mpsc::channel();
    let target = Target {
        read,
        file: file.as_file(),
        pulse,
        faults: BTreeMap::new(),
        slowest: (Duration::ZERO, Vec::new()),
    };
    let count = count * number(LONGER);
    let mutator = Mutator::new(number("BUMPGATE_FUZZ_SEED") as u64);
    let faults = thread::scope(|scope| {
        let worker = thread::Builder::new().name(name).stack_size(STACK_BYTES);
        let worker = worker.spawn_scoped(scope, move || target.explore(seeds, count, mutator));
        if let Err(fault) = watch(&pulses) {
            let _ = writeln!(io::stderr(), "{} {fault}", file.path().display());
            process::abort();
        }
        worker.unwrap().join().unwrap()
    });
    let kept = faults.iter().map(|(kind, input)| (kind, keep(input)));
    assert!(faults.is_empty(), "{:#?}", kept.collect::<Vec<_>>());
}

/// Returns the name of a file that holds it.
fn keep(input: &[u8]) -> String {
    let file = tempfile::NamedTempFile::with_prefix("fuzz-kept-").unwrap();
    fs::write(&file, input).unwrap();
    file.keep().unwrap().1.display().to_string()
}

struct Target<'a, R> {
    read: R,
    file: &'a fs::File,
    pulse: mpsc::Sender<()>,
    /// The shortest input for each way of panicking.
    faults: BTreeMap<String, Vec<u8>>,
    slowest: (Duration, Vec<u8>),
}

impl<R: FnMut(Input<'_>) -> bool> Target<'_, R> {
    #[expect(clippy::print_stdout, reason = "the test harness shows it on request")]
    fn explore(
        mut self,
        mut pool: Vec<Vec<u8>>,
        count: usize,
        mut mutator: Mutator,
    ) -> BTreeMap<String, Vec<u8>> {
        pool.retain(|seed| self.understands(seed, seed));
        let (seeds, mut understood) = (pool.len(), 0);
        assert!(seeds > 0, "no seed is understood");
        for _ in 0..count {
            // Half of the time a seed, so that the pool does not drift away from real files.
            let choices = [seeds, pool.len()][mutator.below(2)];
            let parent = &pool[mutator.below(choices)];
            let other = &pool[mutator.below(seeds)];
            let child = mutator.mutate(parent, other);
            if self.understands(&child, parent) {
                understood += 1;
                pool.extend((child.len() <= MAX_BRED_BYTES).then_some(child));
            }
        }
        let (thread, (time, slowest)) = (thread::current(), self.slowest);
        let name = thread.name().unwrap();
        println!("{name}: {seeds} seeds, {count} inputs, {understood} read");
        if env::var_os(LONGER).is_some() {
            println!("  the slowest took {time:.1?}: {}", keep(&slowest));
        }
        self.faults
    }

    fn understands(&mut self, bytes: &[u8], parent: &[u8]) -> bool {
        self.file.write_all_at(bytes, 0).unwrap();
        self.file.set_len(bytes.len() as u64).unwrap();
        self.pulse.send(()).unwrap();
        let started = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| (self.read)(Input { bytes, parent })));
        if started.elapsed() > self.slowest.0 {
            self.slowest = (started.elapsed(), bytes.to_vec());
        }
        outcome.unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied());
            let words = message.unwrap_or_default().chars();
            let kind = words.filter(|it| !it.is_ascii_digit()).take(36).collect();
            let shortest = self.faults.entry(kind).or_insert_with(|| bytes.to_vec());
            if bytes.len() < shortest.len() {
                *shortest = bytes.to_vec();
            }
            false
        })
    }
}

/// Returns when the worker has ended.
fn watch(pulses: &mpsc::Receiver<()>) -> Result<(), &'static str> {
    let mut last = Instant::now();
    loop {
        match pulses.recv_timeout(Duration::from_secs(1)) {
            Ok(()) => last = Instant::now(),
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Err(_) if last.elapsed() > HANG => return Err("makes it hang"),
            Err(_) if resident_kib() > Some(MAX_RESIDENT_KIB) => return Err("eats the memory"),
            Err(_) => {}
        }
    }
}

fn resident_kib() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mut words = status.split_once("VmRSS:")?.1.split_whitespace();
    words.next()?.parse().ok()
}
