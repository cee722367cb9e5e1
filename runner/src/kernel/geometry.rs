//! The size of a dispatch.

use wavelift_translator::MAX_WORKGROUP_SIZE;

use crate::Error;

/// The size of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Geometry {
    /// Workgroups along each axis.
    pub grid: [u32; 3],
    /// Work-items along each axis of a workgroup.
    pub block: [u32; 3],
    /// How many axes were given.
    pub dimensions: u32,
    /// Bytes of LDS that follow the kernel's own, as HIP's `extern __shared__` arrays do.
    pub lds_bytes: u32,
    /// Bytes of scratch memory for each work-item beyond what the compiler counted. With `None`, a
    /// kernel whose stack has no known bound gets [`Self::DEFAULT_STACK_BYTES`].
    pub stack_bytes: Option<u32>,
}

impl Geometry {
    /// Sixteen times what HIP's runtime gives.
    pub const DEFAULT_STACK_BYTES: u32 = 16 * 1024;

    /// Each takes one to three sizes.
    pub fn new(grid: &[u32], block: &[u32]) -> Result<Self, Error> {
        let usage = |problem: &str| Err(Error::Usage(problem.into()));
        if [grid, block].iter().any(|sizes| !(1..=3).contains(&sizes.len()) || sizes.contains(&0)) {
            return usage("a grid and a block each have one to three sizes, none of them zero");
        }
        let dimensions = grid.len().max(block.len()) as u32;
        let [grid, block] =
            [grid, block].map(|sizes| [0, 1, 2].map(|a| sizes.get(a).map_or(1, |&s| s)));
        if volume(block) > MAX_WORKGROUP_SIZE.into() {
            return usage(&format!("a workgroup has at most {MAX_WORKGROUP_SIZE} work-items"));
        }
        if volume(grid) > u32::MAX.into() || (0..3).any(|a| grid[a].checked_mul(block[a]).is_none())
        {
            return usage(
                "a grid has fewer than 2^32 workgroups, and as few work-items along each axis",
            );
        }
        Ok(Geometry { grid, block, dimensions, lds_bytes: 0, stack_bytes: None })
    }
}

pub(super) fn volume(sizes: [u32; 3]) -> u128 {
    sizes.into_iter().map(u128::from).product()
}
