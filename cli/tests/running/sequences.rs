//! clang's sequences for divisions and roots are recognised, and ordinary operands win the bets.

use std::process::Command;

use fastrand::Rng;
use wavelift_probes::compile::link;
use wavelift_probes::tools::Tool;

use crate::support::{Folder, devices, tests};

const ITEMS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Single,
    /// Within the errors that OpenCL allows.
    Loose,
    Double,
}

impl Kind {
    /// No later flag undoes the one for correct rounding, which `compile_opencl` always gives.
    fn compile(self, target: &str) -> Vec<u8> {
        let mut clang = Command::new(Tool::Compiler.find().unwrap());
        clang.args(["-c", "-target", "amdgcn-amd-amdhsa", &format!("-mcpu={target}"), "-nogpulib"]);
        clang.args(["-O2", "-cl-std=CL2.0", "-cl-no-stdinc", "-o", "-"]);
        clang.arg(if self == Kind::Double { "-DREAL=double" } else { "-DREAL=float" });
        clang.args((self != Kind::Loose).then_some("-cl-fp32-correctly-rounded-divide-sqrt"));
        let output = clang.arg(tests().join("running/sequences.cl")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        link(&[&output.stdout]).unwrap()
    }

    /// What the kernel's sequences are taken for, in the order of the alphabet.
    fn sequences(self) -> String {
        let rest = match self {
            Kind::Single => "Quotient Quotient Quotient ReciprocalRoot",
            Kind::Loose => "LooseQuotient LooseQuotient Reciprocal ReciprocalRoot",
            Kind::Double => "Quotient Quotient Quotient",
        };
        format!("{rest} SquareRoot SquareRoot SquareRoot")
    }

    /// An operation on singles is as good in doubles, if it is then rounded.
    fn rounded(self, x: f64) -> f64 {
        if self == Kind::Double { x } else { f64::from(x as f32) }
    }

    fn bytes(self, numbers: impl Iterator<Item = f64>) -> Vec<u8> {
        match self {
            Kind::Double => numbers.flat_map(f64::to_le_bytes).collect(),
            _ => numbers.flat_map(|it| (it as f32).to_le_bytes()).collect(),
        }
    }

    /// The bits of each, and whether it is a NaN.
    fn numbers(self, bytes: &[u8]) -> Vec<(u64, bool)> {
        let double = |&it| (u64::from_le_bytes(it), f64::from_le_bytes(it).is_nan());
        let single = |&it| (u32::from_le_bytes(it).into(), f32::from_le_bytes(it).is_nan());
        match self {
            Kind::Double => bytes.as_chunks().0.iter().map(double).collect(),
            _ => bytes.as_chunks().0.iter().map(single).collect(),
        }
    }

    fn results(self, operands: [f64; 3]) -> [f64; 8] {
        let [n, d, x] = operands.map(|it| self.rounded(it));
        let over = |n, d: f64| if self == Kind::Loose { n * self.rounded(1.0 / d) } else { n / d };
        let sum = self.rounded((2.0 * x).sqrt()) + 1.0;
        let wrapped = if self == Kind::Double { 0.0 } else { 1.0 / d.abs().sqrt() };
        [over(n, d), 1.0 / d, over(-x, d.abs()), x.sqrt(), d.abs().sqrt(), sum, wrapped, 0.0]
    }

    /// The smallest denormal, the smallest normal number and the largest.
    fn ends(self) -> [f64; 3] {
        match self {
            Kind::Double => [f64::from_bits(1), f64::MIN_POSITIVE, f64::MAX],
            _ => [f32::from_bits(1), f32::MIN_POSITIVE, f32::MAX].map(f64::from),
        }
    }

    /// With zeros of both signs, and results that are all but ties.
    fn ordinary(self) -> Vec<[f64; 3]> {
        let mut rng = Rng::with_seed(1);
        let mut any = || (1.0 + rng.f64()) * 2f64.powi(rng.i32(-20..20));
        let step = if self == Kind::Double { f64::EPSILON } else { f32::EPSILON.into() };
        let zeros = [[0.0, 3.0, 0.0], [-0.0, 3.0, -0.0], [0.0, -3.0, 1.0], [-0.0, -3.0, 4.0]];
        let hard =
            [[1.0, 2.0 - step, 1.0 + step], [4.0 - 2.0 * step, 1.0 + step, 1.0 - step / 2.0]];
        let signs = [[1.0, 1.0], [-1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]].into_iter().cycle();
        let rest = signs.map(|[above, below]| [above * any(), below * any(), any()]);
        zeros.into_iter().chain(hard).chain(rest).take(ITEMS).collect()
    }
}

/// Gives the results and the log. The operands are repeated to fill the workgroup.
fn run(folder: &Folder, kind: Kind, operands: &[[f64; 3]], flags: &str) -> (Vec<u8>, String) {
    let bytes = kind.bytes(operands.iter().cycle().take(ITEMS).flatten().copied());
    let arguments = format!("--arg out:results:{} --arg in:operands", bytes.len() / 3 * 8);
    folder.write("operands", bytes);
    let finished =
        folder.wavelift(&format!("run code.co --grid 1 --block {ITEMS} {arguments} -vv {flags}"));
    assert_eq!(finished.status, 0, "{}", finished.errors);
    (folder.read("results"), finished.errors)
}

fn check(kind: Kind) {
    let (ordinary, [denormal, normal, largest]) = (kind.ordinary(), kind.ends());
    let expected = kind.bytes(ordinary.iter().flat_map(|&it| kind.results(it)));
    let all = [0.0, denormal, normal, 3.0, -7.0, largest, f64::INFINITY, f64::NAN];
    let mixed = Vec::from_iter(all.iter().flat_map(|&n| all.map(|d| [n, d, n])));
    // One operand that loses a bet would hide the others, so these go alone.
    let tie = [147.0 * denormal, 98.0, 1.0];
    let alone = [tie, [3.0, 7.0, -1.0], [0.0, 0.0, 1.0], [1.0, largest, largest]];

    for (index, target) in ["gfx900", "gfx1030"].into_iter().enumerate() {
        let folder = Folder::new();
        folder.write("code.co", kind.compile(target));
        let [interpreter, device, _] = devices();
        for flags in [interpreter, device] {
            let (results, log) = run(&folder, kind, &ordinary, flags);
            assert!(results == expected, "{target} `{flags}`: the results are not the host's");
            assert!(!log.contains("translating again"), "{target} `{flags}`:\n{log}");
            let names = log.lines().filter_map(|line| line.split_once("is taken for one "));
            let mut names = Vec::from_iter(names.map(|it| it.1));
            names.sort();
            assert_eq!(names.join(" "), kind.sequences(), "{target} `{flags}`");
        }
        // A device's compiler is the cost, so there each kind takes one target.
        let flags = if index == kind as usize % 2 { device } else { interpreter };
        for operands in alone.chunks(1).chain([&mixed[..]]) {
            let (careful, _) = run(&folder, kind, operands, "--device cpu --without all");
            let (results, _) = run(&folder, kind, operands, flags);
            let both = kind.numbers(&results).into_iter().zip(kind.numbers(&careful));
            for (index, ((got, is_nan), (wanted, must_be_nan))) in both.enumerate() {
                // Which NaN a product gives is left to the device, but not that of a quotient.
                let is_open = kind == Kind::Loose || index % 8 > 2;
                assert!(
                    got == wanted || is_open && is_nan && must_be_nan,
                    "{target} `{flags}`: result {} of {:?} is {got:#x}, not {wanted:#x}",
                    index % 8,
                    operands[index / 8 % operands.len()]
                );
            }
        }
    }
}

#[test]
fn singles() {
    check(Kind::Single);
}

#[test]
fn loose_singles() {
    check(Kind::Loose);
}

#[test]
fn doubles() {
    check(Kind::Double);
}
