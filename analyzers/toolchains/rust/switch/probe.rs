//! Linked into a project beside its mutants. It turns one of them on, or records which are reached.
//!
//! It is a crate of its own, so the project's edition, lints and `no_std` do not concern it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

const RECORD: u64 = 0;
const UNREAD: u64 = u64::MAX;
const SLOTS: usize = 512;

static ACTIVE: AtomicU64 = AtomicU64::new(UNREAD);
static STEPS: AtomicU64 = AtomicU64::new(0);
static NEXT_CHECK: AtomicU64 = AtomicU64::new(0);
static ORDERS: OnceLock<Orders> = OnceLock::new();

thread_local! {
    static BUSY: Cell<bool> = const { Cell::new(false) };
    // Spares most visits to a site the look-up in `Test::noted`.
    static RECENT: RefCell<[u64; SLOTS]> = const { RefCell::new([0; SLOTS]) };
    static TEST: Test = Test::of_this_thread();
}

struct Orders {
    mutant: u64,
    steps: u64,
    patience: Duration,
    trace: PathBuf,
    read_at: Instant,
}

/// The test harness gives each test a thread, and names it for the test.
struct Test {
    name: Option<String>,
    began: Duration,
    noted: RefCell<HashSet<u64>>,
}

impl Test {
    fn of_this_thread() -> Test {
        let is_test = |name: &&str| *name != "main" && !name.contains(['-', '\n']);
        let name = thread::current().name().filter(is_test).map(String::from);
        Test {
            name: env::var("UBTUI_DOCTEST").ok().or(name),
            began: orders().read_at.elapsed(),
            noted: RefCell::default(),
        }
    }

    /// Tests run side by side, so each site comes with its test, in one write.
    fn reach(&self, site: &str, number: u64) {
        if self.noted.borrow_mut().insert(number) {
            match &self.name {
                Some(name) => note(&format!("test {name} {}\n{site}", self.began.as_nanos())),
                None => note(site),
            }
        }
    }
}

impl Drop for Test {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            let took = orders().read_at.elapsed() - self.began;
            unobserved(|| note(&format!("took {name} {}\n", took.as_nanos())));
        }
    }
}

fn orders() -> &'static Orders {
    ORDERS.get_or_init(|| {
        // A child process that was given no environment has only the folder of its build.
        let exchange = PathBuf::from(env::var_os("UBTUI_EXCHANGE").unwrap_or(env!("UBTUI_EXCHANGE").into()));
        let text = fs::read_to_string(exchange.join("orders")).expect("ubtui's orders");
        let mut numbers = text.split_whitespace().map(|word| word.parse().expect("a number"));
        let mut next = || numbers.next().expect("three numbers");
        Orders {
            mutant: next(),
            steps: next(),
            patience: Duration::from_nanos(next()),
            trace: exchange.join("trace"),
            read_at: Instant::now(),
        }
    })
}

fn note(events: &str) {
    let trace = fs::OpenOptions::new().append(true).create(true).open(&orders().trace);
    if trace.and_then(|mut trace| trace.write_all(events.as_bytes())).is_err() {
        process::abort(); // A site that went unrecorded would be called uncovered.
    }
}

/// The probe allocates, and the allocator may be the project's own, with switches in it.
fn unobserved(work: impl FnOnce()) {
    if !BUSY.with(|busy| busy.replace(true)) {
        work();
        BUSY.with(|busy| busy.set(false));
    }
}

/// Whether the mutant is the one that is turned on.
pub fn is(mutant: u64) -> bool {
    if ACTIVE.load(Relaxed) == UNREAD {
        unobserved(|| ACTIVE.store(orders().mutant, Relaxed));
    }
    ACTIVE.load(Relaxed) == mutant
}

/// `is`, at the mutant's own site.
pub fn at(mutant: u64) -> bool {
    mark(mutant);
    is(mutant)
}

/// Reports a site or a landmark as reached.
pub fn mark(number: u64) {
    if is(RECORD) {
        unobserved(|| reach(number));
    }
}

fn reach(number: u64) {
    let slot = number as usize % SLOTS;
    if RECENT.with(|recent| std::mem::replace(&mut recent.borrow_mut()[slot], number)) != number {
        let site = format!("site {number}\n");
        if TEST.try_with(|test| test.reach(&site, number)).is_err() {
            note(&site); // The thread is ending.
        }
    }
}

/// Counts one turn of a loop. A step lost to another thread does no harm.
pub fn step() {
    let steps = STEPS.load(Relaxed) + 1;
    STEPS.store(steps, Relaxed);
    if steps > NEXT_CHECK.load(Relaxed) {
        unobserved(|| check(steps));
    }
}

/// A process has no hook at its exit, so a recording notes the count each time that it doubles.
fn check(steps: u64) {
    let orders = orders();
    if orders.mutant == RECORD {
        let at_most = 2 * steps + 1024;
        NEXT_CHECK.store(at_most, Relaxed);
        note(&format!("steps {at_most}\n"));
    } else if steps > orders.steps && orders.read_at.elapsed() > orders.patience {
        note("overrun\n");
        process::exit(3);
    } else {
        NEXT_CHECK.store(orders.steps.max(steps + 1024), Relaxed);
    }
}
