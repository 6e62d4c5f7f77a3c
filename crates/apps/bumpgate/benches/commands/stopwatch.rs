//! What a command costs, apart from the programs that it runs.

use std::time::{Duration, Instant};
use std::{fmt, fs};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::world::World;

/// The unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

pub(crate) struct Cost {
    wall: Duration,
    own_cpu: Option<Duration>,
}

impl Cost {
    pub(crate) fn wall(start: Instant) -> Self {
        Self {
            wall: start.elapsed(),
            own_cpu: None,
        }
    }
}

/// As two cells of a table.
impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ms |", self.wall.as_millis())?;
        (self.own_cpu).map_or(Ok(()), |it| write!(f, " {} ms", it.as_millis()))
    }
}

#[derive(Default)]
pub(crate) struct Stopwatch {
    pub(crate) laps: Vec<(String, Cost)>,
}

impl Stopwatch {
    pub(crate) fn note(&mut self, name: String, cost: Cost) {
        self.laps.push((name, cost));
    }

    pub(crate) fn run(&mut self, world: &World, arguments: &str, code: i32) {
        let log = fs::File::create(world.path("log")).unwrap();
        let mut command = world.bumpgate(arguments);
        command.stdout(log.try_clone().unwrap()).stderr(log);
        let start = Instant::now();
        let mut child = command.spawn().unwrap();
        // Until it is reaped, its times are still there, and apart from its children's.
        let leaving_it = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(&child)), leaving_it).unwrap();
        let wall = start.elapsed();
        let stat = fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
        let user_and_system = stat.split(' ').skip(13).take(2);
        let ticks: u32 = user_and_system.map(|it| it.parse::<u32>().unwrap()).sum();
        let printed = fs::read_to_string(world.path("log")).unwrap();
        let ended = child.wait().unwrap().code();
        assert_eq!(ended, Some(code), "{arguments}:\n{printed}");
        let own_cpu = Some(TICK * ticks);
        self.note(format!("`{arguments}`"), Cost { wall, own_cpu });
    }
}
