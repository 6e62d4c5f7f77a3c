//! A bar for each day.

use bumpgate_host::clock;
use jiff::ToSpan;

use super::text::length;
use crate::records::Tally;

pub(super) const DAYS: u8 = 30;
const HEIGHT: i64 = 56;
const STEP: i64 = 10;

pub(super) struct Chart {
    pub(super) title: &'static str,
    /// The figure for all the days together.
    pub(super) overall: String,
    pub(super) caption: String,
    pub(super) bars: Vec<Bar>,
}

pub(super) struct Bar {
    pub(super) x: i64,
    pub(super) y: i64,
    pub(super) height: i64,
    pub(super) label: String,
}

impl Chart {
    pub(super) fn coverage(days: &[Tally]) -> Self {
        let share = |it: &Tally| (it.ran * 100, it.ran + it.unavailable);
        let (ran, all) = sum(days, share);
        Self {
            caption: format!("{} of {all} checks ran", ran / 100),
            ..Self::of("Coverage", days, share, 100, |it| format!("{it}%"))
        }
    }

    pub(super) fn time_to_merge(days: &[Tally]) -> Self {
        let mean = |it: &Tally| (it.seconds_to_merge, it.merged);
        let merged = usize::try_from(sum(days, mean).1).unwrap_or_default();
        Self {
            caption: format!(
                "the mean of {}",
                bumpgate_core::counted(merged, "merged update")
            ),
            ..Self::of("Time to merge", days, mean, 1, length)
        }
    }

    /// A day whose fraction has nothing below the line has no bar. The top is at least `top`.
    fn of(
        title: &'static str,
        days: &[Tally],
        fraction: fn(&Tally) -> (i64, i64),
        top: i64,
        show: fn(i64) -> String,
    ) -> Self {
        let value = |(above, below): (i64, i64)| above.checked_div(below);
        let values: Vec<_> = days.iter().map(|it| value(fraction(it))).collect();
        let top = values.iter().flatten().copied().fold(top, i64::max);
        let dates = clock::today()
            .saturating_sub((i64::from(DAYS) - 1).days())
            .series(1.day());
        let bars = (0..)
            .zip(dates)
            .zip(values)
            .filter_map(|((index, date), value)| {
                let height = (value? * HEIGHT / top).max(2);
                Some(Bar {
                    x: index * STEP,
                    y: HEIGHT - height,
                    height,
                    label: format!("{date}: {}", show(value?)),
                })
            });
        Self {
            title,
            overall: value(sum(days, fraction)).map_or("none yet".to_owned(), show),
            caption: String::new(),
            bars: bars.collect(),
        }
    }
}

fn sum(days: &[Tally], fraction: fn(&Tally) -> (i64, i64)) -> (i64, i64) {
    days.iter()
        .map(fraction)
        .fold((0, 0), |all, it| (all.0 + it.0, all.1 + it.1))
}
