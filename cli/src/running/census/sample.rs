//! Chooses the kernels of a census.

use std::cmp::Reverse;

use clap::Args;
use wavelift_objects::Kernel;

use crate::input::matches;

#[derive(Args)]
#[command(next_help_heading = "Which kernels")]
pub struct Sample {
    /// Only those with this in their symbol or their demangled name
    #[arg(long, value_name = "PATTERN", requires = "files")]
    pub kernel: Option<String>,
    /// Only those with at most this many bytes of their own code
    #[arg(long, value_name = "BYTES", requires = "files")]
    max_code: Option<u64>,
    /// Only this many, evenly spread
    #[arg(long, value_name = "N", requires = "files")]
    sample: Option<usize>,
    /// Only the N with the most code, and any --sample
    #[arg(long, value_name = "N", requires = "files")]
    largest: Option<usize>,
}

impl Sample {
    pub fn names(&self, kernel: &Kernel) -> bool {
        self.kernel.as_ref().is_none_or(|part| matches(&kernel.name, part))
    }

    /// The bytes of a kernel's code, if it may be chosen.
    pub fn size(&self, kernel: &Kernel) -> Option<u64> {
        let size = kernel.code.end - kernel.code.start;
        (self.names(kernel) && self.max_code.is_none_or(|most| size <= most)).then_some(size)
    }

    /// Whether each kernel is chosen, given its [`Self::size`].
    pub fn choose(&self, sizes: &[Option<u64>]) -> Vec<bool> {
        let mut candidates = Vec::from_iter((0..sizes.len()).filter(|&n| sizes[n].is_some()));
        let (mut chosen, count) = (vec![false; sizes.len()], candidates.len());
        let spread =
            self.sample.unwrap_or(if self.largest.is_some() { 0 } else { count }).min(count);
        (0..spread).for_each(|n| chosen[candidates[n * count / spread]] = true);
        candidates.sort_by_key(|&n| Reverse(sizes[n]));
        candidates.into_iter().take(self.largest.unwrap_or(0)).for_each(|n| chosen[n] = true);
        chosen
    }
}
