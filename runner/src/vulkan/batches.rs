//! Cuts a grid into the boxes that one dispatch can run.

/// The boxes come in the grid's own order, with x varying fastest, because workgroups that wait
/// for others wait for earlier ones.
pub(super) struct Batches {
    grid: [u32; 3],
    size: [u32; 3],
}

impl Batches {
    /// A box has at most `limits` workgroups along each axis, and `at_once` in all, or else one.
    pub fn new(grid: [u32; 3], limits: [u32; 3], at_once: u64) -> Self {
        let (mut size, mut left) = ([1; 3], at_once);
        for axis in 0..3 {
            size[axis] = (left.min(grid[axis].min(limits[axis]).into()) as u32).max(1);
            if size[axis] < grid[axis] {
                break;
            }
            left /= u64::from(size[axis]);
        }
        Batches { grid, size }
    }

    /// Workgroups in the largest box.
    pub fn largest(&self) -> u64 {
        self.size.into_iter().map(u64::from).product()
    }

    /// Each box's first workgroup, and its size.
    pub fn iter(&self) -> impl Iterator<Item = ([u32; 3], [u32; 3])> {
        let starts = move |axis: usize| (0..self.grid[axis]).step_by(self.size[axis] as usize);
        let rows = starts(2).flat_map(move |z| starts(1).map(move |y| (y, z)));
        let firsts = rows.flat_map(move |(y, z)| starts(0).map(move |x| [x, y, z]));
        firsts.map(|first| (first, [0, 1, 2].map(|a| self.size[a].min(self.grid[a] - first[a]))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_workgroup_comes_once_and_in_order_within_the_limits() {
        for limits in [[9; 3], [2, 9, 9], [9, 2, 9], [9, 9, 3]] {
            for at_once in [0, 1, 4, 5, 11, 15, 31, 60, u64::MAX] {
                let (batches, mut next) = (Batches::new([5, 3, 4], limits, at_once), 0);
                for ([x, y, z], size @ [width, height, depth]) in batches.iter() {
                    let count = width * height * depth;
                    assert!((0..3).all(|axis| size[axis] <= limits[axis]));
                    assert!(u64::from(count) <= batches.largest());
                    for n in 0..count {
                        let [i, j, k] = [n % width, n / width % height, n / width / height];
                        assert_eq!(x + i + 5 * (y + j) + 15 * (z + k), next + n);
                    }
                    next += count;
                }
                assert!(next == 60 && batches.largest() <= at_once.max(1));
            }
        }
    }
}
