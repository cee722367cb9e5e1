//! Measures what a device's arithmetic, loops and barriers really do, which no driver advertises.
//!
//! Run [`probe`] as one workgroup with [`user_data`], and give the words that it leaves there to
//! [`judge`]. The probe has the default [`crate::Places`], and touches no guest memory.

mod division;

use crate::interface::user_data_address;
use crate::ir::{Access, Builder, Footprint, Input, Op, Scope, Sharing, Type, Value};
use crate::numerics::Format;
use crate::passes::count_passes;
use crate::profile::{Denormals, Features, Profile};
use crate::spirv::{self, Linkage, Module, Unsuited};

#[derive(Clone, Copy, PartialEq)]
enum Property {
    Fuses,
    /// `Fma` keeps denormals.
    FusesDenormals,
    /// `Fma` flushes singles as a card does.
    FusesAbruptly,
    KeepsDenormals,
    /// `FDiv` is exact at the ends of the format.
    DividesDenormals,
    /// In these trials, the driver sees every operand but the first as a constant.
    RespectsZeros,
    KeepsSpecialValues,
}

/// An operation on floats of one format, with operands for which a device without the property
/// gives another answer than the host.
struct Trial {
    format: Format,
    property: Property,
    op: Op,
    operands: Vec<u64>,
}

fn trials_of(format: Format) -> Vec<Trial> {
    use Property::*;
    let smallest_normal = 2f64.powi(1 - format.bias() as i32);
    let tiny = smallest_normal / 4.0;
    // Their product lies halfway between two floats.
    let places = format.fraction_bits() as i32;
    let [a, b] = [places / 2 + 1, places - places / 2].map(|place| 1.0 + 2f64.powi(-place));
    // NVIDIA's `Fma` flushes singles even where its other operations keep denormals.
    let fuses_denormals = if format == Format::Single { FusesDenormals } else { KeepsDenormals };
    let other = if format == Format::Single { Op::Narrow } else { Op::FloatSub };
    let trials: [(Property, Op, &[f64]); TRIALS_OF_A_FORMAT] = [
        (Fuses, Op::FusedMulAdd, &[a, b, -1.0]),
        (Fuses, Op::FusedMulAdd, &[a, b, 1e-35]),
        (fuses_denormals, Op::FusedMulAdd, &[tiny, 2.0, tiny]),
        (KeepsDenormals, Op::FloatAdd, &[tiny, tiny]),
        (KeepsDenormals, Op::FloatMul, &[tiny, 1024.0]),
        (KeepsDenormals, Op::FloatMul, &[smallest_normal, 0.25]),
        (KeepsDenormals, other, &[tiny, smallest_normal]),
        (KeepsDenormals, Op::FloatLess, &[0.0, tiny]),
        (KeepsDenormals, Op::Floor, &[-tiny]),
        (KeepsDenormals, Op::Ceil, &[tiny]),
        (DividesDenormals, Op::NativeDivide, &[smallest_normal, 3.0]),
        (DividesDenormals, Op::NativeDivide, &[tiny, 3.0 * tiny]),
        (DividesDenormals, Op::NativeDivide, &[0.5 / smallest_normal, 3.0 / smallest_normal]),
        (DividesDenormals, Op::NativeDivide, &[-1.0, 0.0]),
        (DividesDenormals, Op::NativeDivide, &[-3.0, f64::INFINITY]),
        (DividesDenormals, Op::NativeDivide, &[3.0 / smallest_normal, 0.75]),
        (RespectsZeros, Op::FloatAdd, &[-0.0, 0.0]),
        (RespectsZeros, Op::FloatSub, &[-0.0, -0.0]),
        (RespectsZeros, Op::FloatMul, &[-1.0, 0.0]),
        (RespectsZeros, Op::FusedMulAdd, &[-1.0, 0.0, -0.0]),
        (KeepsSpecialValues, Op::FloatEqual, &[f64::NAN]),
        (KeepsSpecialValues, Op::FloatLess, &[f64::NAN, 1.0]),
        (KeepsSpecialValues, Op::Floor, &[f64::NEG_INFINITY]),
        (KeepsSpecialValues, Op::Floor, &[f64::NAN]),
        (KeepsSpecialValues, Op::Ceil, &[f64::NAN]),
        (KeepsSpecialValues, Op::Truncate, &[f64::NAN]),
        (KeepsSpecialValues, Op::RoundEven, &[f64::NAN]),
    ];
    let encoded = |operands: &[f64]| operands.iter().map(|&x| format.encode(x)).collect();
    let trial =
        |(property, op, operands)| Trial { format, property, op, operands: encoded(operands) };
    trials.map(trial).into()
}

/// A card judges a result after rounding it to full precision, and keeps the sign of what it flushes.
fn abrupt_trials() -> [Trial; ABRUPT_TRIALS] {
    let (least, step) = (f32::MIN_POSITIVE, f32::EPSILON);
    let all = [
        [least / 4.0, 1024.0, -0.0],
        [1024.0, -least / 4.0, -0.0],
        [least, 1.0, least / 2.0],
        [-0.0, 1.0, -least / 2.0],
        [least, -0.25, 0.0],
        [1.5 * least, -1.0, least],
        // The product is whole until it has been added.
        [least, 0.5, least],
        // This would round up as a denormal, and the next two do at full precision.
        [least, 1.0 - step / 2.0, -0.0],
        [least * (1.0 + step), 1.0 - step, -0.0],
        [least, -step / 4.0, least],
        [least, -step / 4.0 * (1.0 + step), least],
    ];
    all.map(|operands| Trial {
        format: Format::Single,
        property: Property::FusesAbruptly,
        op: Op::FusedMulAdd,
        operands: operands.map(|it| it.to_bits().into()).into(),
    })
}

const ABRUPT_TRIALS: usize = 11;

const FORMATS: [Format; 2] = [Format::Single, Format::Double];

const TRIALS_OF_A_FORMAT: usize = 27;

/// Each trial has two words for each of three operands, the first of which becomes its result.
const TRIAL_WORDS: usize = 6;

/// The word with the loop's count, which becomes its sum.
const LOOP_WORD: usize = (FORMATS.len() * TRIALS_OF_A_FORMAT + ABRUPT_TRIALS) * TRIAL_WORDS;

/// The word with the number of lanes, which becomes the number that a ballot counted.
const LANES_WORD: usize = LOOP_WORD + 1;

/// The word that a second wave counts up from zero, with barriers between its accesses.
const COUNT_WORD: usize = LANES_WORD + 1;

/// Where the trials of division start.
const DIVISION_WORD: usize = COUNT_WORD + 1;

const WORDS: usize = DIVISION_WORD + FORMATS.len() * division::WORDS;

/// More than the first wave has barriers, so that the second is still counting when that ends.
const COUNT: u32 = 300;

const LANES: u32 = 64;

/// Just past the only known cap, lavapipe's 65,535.
const LOOP_PASSES: u32 = 70_000;

/// The trials that a device can run, each with its first word.
fn trials(float64: bool) -> impl Iterator<Item = (usize, Trial)> {
    let all = FORMATS.into_iter().flat_map(trials_of).chain(abrupt_trials());
    (0..).step_by(TRIAL_WORDS).zip(all).filter(move |(_, trial)| {
        float64 || trial.format == Format::Single && trial.op != Op::Narrow
    })
}

/// The probe's input.
pub fn user_data() -> Vec<u32> {
    let padded =
        |(_, trial): (usize, Trial)| trial.operands.into_iter().chain([0; 2]).take(TRIAL_WORDS / 2);
    let words = trials(true).flat_map(padded).flat_map(words);
    words
        .chain([LOOP_PASSES, LANES, 0])
        .chain(FORMATS.into_iter().flat_map(division::user_data))
        .collect()
}

fn words(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> 32) as u32]
}

/// Whether two words hold what is expected, or any NaN for a NaN.
fn agrees(format: Format, got: &[u32], expected: Option<u64>) -> bool {
    let (&[low, high, ..], Some(expected)) = (got, expected) else { return false };
    let got = u64::from(high) << 32 | u64::from(low);
    got == expected || [got, expected].iter().all(|it| it & !format.sign() > format.infinity())
}

/// A shader that tries the device's own operations.
pub fn probe(features: &Features) -> Result<Module, Unsuited> {
    let candidate = &Profile::hoped(features);
    let ir = Builder::new(LANES);
    let access = Access::word(Scope::Wave, Sharing::Wave);
    let address = |word: usize| user_data_address(&ir, ir.u32(word as u32));
    let read = |word| ir.load(access, address(word));
    let write = |word, value| ir.store(access, ir.bool(true), address(word), &[value]);
    let [first_wave, second_wave, end] = [(); 3].map(|()| ir.new_block());
    ir.branch(ir.eq(ir.input(Input::Wave), 0), first_wave, second_wave);
    ir.switch_to(second_wave);
    let count = ir.add(read(COUNT_WORD), 1);
    write(COUNT_WORD, count);
    ir.branch(ir.lt(count, COUNT), second_wave, end);

    ir.switch_to(first_wave);
    for (first, trial) in trials(candidate.float64) {
        let result = trial.apply(&ir, |index| {
            let word = first + 2 * index;
            let is_known = trial.property == Property::RespectsZeros && index > 0;
            if is_known {
                ir.u64(trial.operands[index])
            } else {
                ir.pack(read(word), read(word + 1))
            }
        });
        write(first, ir.low(result));
        write(first + 1, ir.high(result));
    }
    for (index, format) in FORMATS.into_iter().enumerate().take(1 + usize::from(candidate.float64))
    {
        division::probe(&ir, format, DIVISION_WORD + index * division::WORDS);
    }
    let votes = ir.ballot(ir.lt(ir.input(Input::Lane), read(LANES_WORD)));
    let [low, high] = [ir.low(votes), ir.high(votes)].map(|half| ir.unary(Op::CountOnes, half));
    write(LANES_WORD, ir.add(low, high));
    write(LOOP_WORD, count_passes(&ir, read(LOOP_WORD)));
    spirv::emit(
        &ir.finish(),
        &Footprint { waves: 2, has_signals: true, ..Footprint::ONE_WAVE },
        candidate,
        Linkage { user_words: WORDS as u32, ..Linkage::default() },
    )
}

/// The profile that the probe showed.
pub fn judge(features: &Features, user_data: &[u32]) -> Result<Profile, Unsuited> {
    let candidate = &Profile::hoped(features);
    if user_data.len() != WORDS || user_data[LOOP_WORD] == LOOP_PASSES {
        return Err(Unsuited::NotProbed);
    }
    if user_data[LANES_WORD] != LANES {
        return Err(Unsuited::FalseWidth(candidate.subgroup_size));
    }
    let host = Builder::new(LANES);
    let mut lacking = Vec::new();
    for (word, mut trial) in trials(candidate.float64) {
        if trial.property == Property::FusesAbruptly {
            trial.op = Op::AbruptMulAdd;
        }
        let expected =
            host.as_constant(trial.apply(&host, |index| host.u64(trial.operands[index])));
        let got = &user_data[word..word + 2];
        if !agrees(trial.format, got, expected) {
            tracing::debug!("{:?} of {:x?} gave the words {got:x?}", trial.op, trial.operands);
            lacking.push((trial.format, trial.property));
        }
    }
    let has = |property| FORMATS.map(|format| !lacking.contains(&(format, property)));
    let [fuses_normals, fused_mul_add64] = has(Property::Fuses);
    let [[divides, exact_root], [divides64, exact_root64]] = [0, 1].map(|index| {
        let left = user_data.get(DIVISION_WORD + index * division::WORDS..);
        division::judge(FORMATS[index], left.unwrap_or_default())
    });
    let [divides_denormals, divides_denormals64] = has(Property::DividesDenormals);
    let [keeps_denormals, keeps_denormals64] = has(Property::KeepsDenormals);
    let cuts_loops = user_data.get(LOOP_WORD) != Some(&(1..=LOOP_PASSES).sum());
    Ok(Profile {
        fused_mul_add: fuses_normals && has(Property::FusesDenormals)[0],
        fuses_normals,
        abrupt_mul_add: fuses_normals && has(Property::FusesAbruptly)[0],
        exact_division: divides && (divides_denormals || !keeps_denormals),
        exact_division64: divides64 && (divides_denormals64 || !keeps_denormals64),
        exact_root,
        exact_root64,
        denormals: if keeps_denormals { candidate.denormals } else { Denormals::Flushed },
        fused_mul_add64,
        keeps_denormals64,
        folds_zeros: has(Property::RespectsZeros).contains(&false),
        keeps_special_values: has(Property::KeepsSpecialValues) == [true; 2],
        cuts_loops,
        is_sure_to_cut_loops: cuts_loops,
        subgroup_barriers: user_data.get(COUNT_WORD) == Some(&COUNT),
        ..*candidate
    })
}

impl Trial {
    /// The bits of the result as a `U64`, given each operand's likewise.
    fn apply(&self, ir: &Builder, operand: impl Fn(usize) -> Value) -> Value {
        let float = |index| ir.bitcast(ir.resize(operand(index), self.format.ty()));
        let operands: Vec<_> = (0..self.operands.len()).map(float).collect();
        let bits = match self.op {
            // A driver that assumes there are no NaNs drops the one, and reverses the other.
            Op::FloatEqual => ir.bit(ir.feq(operands[0], operands[0])),
            Op::FloatLess => ir.bit(ir.not(ir.flt(operands[0], operands[1]))),
            // Both conversions, with a product between them so that they do not cancel.
            Op::Narrow => {
                let product = ir.fmul(ir.op(Op::Widen, Type::F64, &operands[..1]), ir.f64(0.3));
                ir.bitcast(ir.op(Op::Narrow, Type::F32, &[product]))
            }
            op => ir.bitcast(ir.op(op, ir.type_of(operands[0]), &operands)),
        };
        ir.resize(bits, Type::U64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ballot_that_misses_lanes_is_refused() {
        let mut left = user_data();
        (left[LOOP_WORD], left[LANES_WORD]) = (0, LANES / 2);
        assert_eq!(judge(&Features::new(32), &left), Err(Unsuited::FalseWidth(32)));
    }

    #[test]
    fn words_that_no_probe_left_are_refused() {
        for words in [&user_data()[..], &[0; LANES_WORD]] {
            assert_eq!(judge(&Features::new(32), words), Err(Unsuited::NotProbed));
        }
    }
}
