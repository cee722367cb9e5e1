//! Solves against LLVM's assembler, plain and tampered with. Positions and opcodes are the Vega
//! ISA manual's.

use std::ops::RangeInclusive;

use wavelift_encoding::store::{FORMS_FILE, Store};
use wavelift_encoding::table::{Family, Field, Form, Kind, OperandEntry, Tables};
use wavelift_encoding::{Bits, WaveSize};
use wavelift_probes::forms::{FormExample, FormList};
use wavelift_probes::{Answer, Encoded, Failure, LlvmMc, Oracle, OracleError};
use wavelift_solver::{Options, Solution, solve, verify};

const COMMITTED: Store = Store::BuiltIn(wavelift_results::FILES);

/// The real assembler, with each answer passed through a function.
struct Tampered<F>(LlvmMc, F);

impl<F: Fn(&str, Answer) -> Answer + Sync> Oracle for Tampered<F> {
    fn target(&self) -> &str {
        self.0.target()
    }

    fn version(&self) -> &str {
        self.0.version()
    }

    fn assemble(
        &self,
        lines: &[String],
        wave: Option<WaveSize>,
    ) -> Result<Vec<Answer>, OracleError> {
        let answers = self.0.assemble(lines, wave)?;
        Ok(lines.iter().zip(answers).map(|(line, answer)| self.1(line, answer)).collect())
    }
}

fn assembler(target: &str) -> LlvmMc {
    LlvmMc::new(None, target, 6 * LlvmMc::PATIENCE).unwrap()
}

/// The assembler with the bytes of lines that start with `start` changed.
fn changing(
    target: &str,
    start: &'static str,
    change: impl Fn(Bits) -> Bits + Sync,
) -> impl Oracle {
    Tampered(assembler(target), move |line: &str, answer| match answer {
        Answer::Encoded(it) if line.starts_with(start) => {
            Answer::Encoded(Encoded { bits: change(it.bits), ..it })
        }
        other => other,
    })
}

fn forms(target: &str) -> FormList {
    COMMITTED.read(&format!("{target}/{FORMS_FILE}")).unwrap().unwrap()
}

fn options(families: &[&str]) -> Options {
    let mut options = Options::default();
    options.families = families.iter().map(|&name| name.to_owned()).collect();
    options
}

fn solved(oracle: &impl Oracle, families: &[&str]) -> Solution {
    solve(&forms(oracle.target()), oracle, &options(families), &|_| ()).unwrap()
}

fn tables(solution: &Solution) -> Tables {
    Tables::new(
        solution.common.clone(),
        solution.families.iter().map(|it| it.table.clone()).collect(),
    )
}

fn form<'s>(solution: &'s Solution, mnemonic: &str) -> (&'s Family, &'s Form) {
    let mut forms = solution
        .families
        .iter()
        .flat_map(|it| it.table.forms.iter().map(move |form| (&it.table, form)));
    forms.find(|(_, form)| *form.mnemonic == *mnemonic).unwrap_or_else(|| panic!("no {mnemonic}"))
}

fn operand<'s>(solution: &'s Solution, mnemonic: &str, name: &str) -> &'s OperandEntry {
    let (family, form) = form(solution, mnemonic);
    family.operands_of(family.layout(form)).find(|operand| *operand.name == *name).unwrap()
}

fn span(range: RangeInclusive<u8>) -> Vec<u8> {
    range.collect()
}

fn layout(field: &Field) -> (Vec<u8>, Kind, u32) {
    (field.bits.to_vec(), field.kind, field.scale)
}

fn assert_clean(solution: &Solution) {
    for family in &solution.families {
        assert_eq!((&family.log.warnings, &family.log.refused), (&vec![], &vec![]));
    }
}

#[test]
fn vop3_has_the_manuals_layout() {
    let solution = solved(&assembler("gfx900"), &["vop3"]);
    assert_clean(&solution);
    let (family, fma) = form(&solution, "v_fma_f32");
    assert_eq!((fma.opcode, family.opcode_bits.to_vec()), (459, span(16..=25)));
    assert_eq!(
        layout(&operand(&solution, "v_fma_f32", "vdst").field),
        (span(0..=7), Kind::Vector, 1)
    );
    for (name, bits, abs, neg) in
        [("src0", 32..=40, 8, 61), ("src1", 41..=49, 9, 62), ("src2", 50..=58, 10, 63)]
    {
        let source = operand(&solution, "v_fma_f32", name);
        assert_eq!(layout(&source.field), (span(bits), Kind::Source, 1));
        let toggles: Vec<_> =
            source.toggles().map(|(name, toggle)| (name, toggle.bits.to_vec())).collect();
        assert_eq!(toggles, [("neg", vec![neg]), ("abs", vec![abs])]);
    }
    let modifiers: Vec<_> =
        family.modifiers_of(family.layout(fma)).map(|it| (&*it.name, it.positions())).collect();
    assert_eq!(modifiers, [("clamp", Bits::of(&[15])), ("omod", Bits::of(&[59, 60]))]);
    assert_eq!(
        layout(&operand(&solution, "v_add_co_u32_e64", "sdst").field),
        (span(8..=14), Kind::Source, 1)
    );
}

#[test]
fn a_constant_settles_the_conditional_move_and_its_masks_top_bit_is_adopted() {
    let solution = solved(&assembler("gfx900"), &["vop3"]);
    let source = &operand(&solution, "v_cndmask_b32_e64", "src0").field;
    assert_eq!(layout(source), (span(32..=40), Kind::Source, 1));
    assert!(source.adopted.is_empty() && source.evidence.iter().any(|probe| &**probe == "1"));
    let adoptions = |mnemonic: &str| -> Vec<_> {
        let log = &solution.families[0].log.adoptions;
        log.iter().filter(|it| it.mnemonics.iter().any(|name| name == mnemonic)).cloned().collect()
    };
    let [mask] = &adoptions("v_cndmask_b32_e64")[..] else { panic!("one adoption") };
    assert_eq!((&*mask.field, &mask.seen, &mask.adopted), ("src2", &span(50..=57), &vec![58]));
    assert!(mask.reason.contains("`v[0:1]`") && !mask.donors.is_empty());
    assert_eq!(adoptions("v_fma_f32"), []);
}

#[test]
fn registers_alone_leave_the_conditional_move_with_two_readings() {
    let mut options = options(&["vop3"]);
    options.registers_only = true;
    let solution = solve(&forms("gfx900"), &assembler("gfx900"), &options, &|_| ()).unwrap();
    let family = &solution.families[0];
    let refusal = family
        .log
        .refused
        .iter()
        .find(|it| it.mnemonic == "v_cndmask_b32_e64" && it.field == "src0");
    let expected = [
        "8-bit vector register index in bits 32-39",
        "9-bit code in the shared source numbering in bits 32-40",
    ];
    assert_eq!(refusal.unwrap().readings, expected);
    assert!(family.table.forms.iter().all(|form| &*form.mnemonic != "v_cndmask_b32_e64"));
}

#[test]
fn an_operand_that_takes_only_vector_registers_leaves_its_ninth_bit_unexplained() {
    let solution = solved(&assembler("gfx900"), &["vop1"]);
    let (family, swap) = form(&solution, "v_swap_b32");
    assert_eq!(family.unexplained_bits(family.layout(swap)), Bits::of(&[8]));
    assert!(family.layout(swap).spare.is_empty());
    let notes = &solution.families[0].log.equivalences;
    assert!(
        notes
            .iter()
            .any(|it| it.mnemonics.contains(&"v_swap_b32".to_owned())
                && it.message.contains("bit 8"))
    );
}

#[test]
fn aligned_pairs_still_get_their_separating_probes() {
    let solution = solved(&assembler("gfx90a"), &["vop1"]);
    let source = operand(&solution, "v_ceil_f64_e32", "src0");
    assert_eq!(layout(&source.field), (span(0..=8), Kind::Source, 1));
    assert!(source.registers.as_ref().is_some_and(|it| it.integers && it.vector_step == 2));
}

#[test]
fn a_planted_fault_warns_and_is_not_adopted() {
    let halve = |bits: Bits| {
        Bits::scatter(bits.gather(&span(1..=7)), &span(0..=7)) | (bits & !Bits::of(&span(0..=7)))
    };
    let solution = solved(&changing("gfx900", "v_sub_f32_e64 ", halve), &["vop3"]);
    let [warning] = &solution.families[0].log.warnings[..] else { panic!("one warning") };
    assert_eq!(warning.mnemonics, ["v_sub_f32_e64"]);
    assert!(
        warning.message.starts_with("vdst is vector with scale 2 in bits 0-6"),
        "{}",
        warning.message
    );
    assert!(operand(&solution, "v_sub_f32_e64", "vdst").field.adopted.is_empty());
}

#[test]
fn a_field_that_is_not_binary_is_refused_and_the_rest_is_solved() {
    let gray = |bits: Bits| bits ^ Bits::scatter(bits.gather(&span(1..=7)), &span(0..=6));
    let solution = solved(&changing("gfx900", "s_add_u32 ", gray), &["sop2"]);
    let family = &solution.families[0];
    assert_eq!(
        family.log.refused.iter().map(|it| &*it.mnemonic).collect::<Vec<_>>(),
        ["s_add_u32"]
    );
    assert_eq!(form(&solution, "s_sub_u32").1.opcode, 1);
}

#[test]
fn two_forms_with_the_same_bytes_are_not_passed_off_as_distinct() {
    // s_sub_u32 is opcode 1 and s_add_u32 is opcode 0.
    let solution =
        solved(&changing("gfx900", "s_sub_u32 ", |bits| bits & !Bits::of(&[23])), &["sop2"]);
    let table = &solution.families[0].table;
    let [alias] = &table.aliases[..] else { panic!("one alias") };
    assert_eq!(
        alias.forms.map(|at| &*table.forms[usize::from(at)].mnemonic),
        ["s_add_u32", "s_sub_u32"]
    );
}

#[test]
fn a_separating_probe_that_crashes_the_assembler_is_no_rejection() {
    let crash = |line: &str, answer| match answer {
        Answer::Rejected if line.starts_with("v_swap_b32 ") => Answer::Failed(Failure::Crashed),
        other => other,
    };
    let solution = solved(&Tampered(assembler("gfx900"), crash), &["vop1"]);
    let refused = &solution.families[0].log.refused;
    assert!(
        !refused.is_empty()
            && refused.iter().all(|it| it.mnemonic == "v_swap_b32" && it.readings.len() == 2)
    );
}

#[test]
fn syntax_that_cannot_be_probed_is_reported_and_stops_nothing() {
    let mut list = forms("gfx900");
    let example = "s_add_u32 s0, s1, {s2}".to_owned();
    list.forms.push(FormExample {
        family: "sopc".to_owned(),
        example,
        wave64: None,
        order: Vec::new(),
    });
    let solution = solve(&list, &assembler("gfx900"), &options(&["sopc"]), &|_| ()).unwrap();
    let [refusal] = &solution.families[0].log.refused[..] else { panic!("one refusal") };
    assert_eq!(refusal.reason, "the syntax of `{s2}` is not known");
    assert_eq!(form(&solution, "s_cmp_lg_i32").1.opcode, 1);
}

#[test]
fn shuffled_bits_are_followed_wherever_they_go() {
    let mut order: Vec<u8> = (0..32).collect();
    fastrand::Rng::with_seed(7).shuffle(&mut order);
    let moved = |position: u8| position / 32 * 32 + order[usize::from(position % 32)];
    for (target, families) in [
        (
            "gfx900",
            &[
                "vop3",
                "vop3p",
                "sopp",
                "sopk",
                "smem",
                "global",
                "mtbuf",
                "exp",
                "vopc_sdwa",
                "vop1_dpp",
            ][..],
        ),
        ("gfx1100", &["vopd", "vop1", "vop1_dpp8", "vinterp", "sopp", "scratch"]),
    ] {
        let oracle = changing(target, "", |bits| bits.ones().map(moved).collect());
        let solution = solved(&oracle, families);
        assert_clean(&solution);
        let verdict = verify(&tables(&solution), &oracle, 1, 5, &|_| ()).unwrap();
        assert!(verdict.differences.is_empty() && verdict.agreed > 2000, "{verdict:?}");
        let plain = verify(&tables(&solution), &assembler(target), 1, 1, &|_| ()).unwrap();
        assert_eq!(plain.agreed, 0);
        if target == "gfx900" {
            let source = operand(&solution, "v_fma_f32", "src1");
            assert_eq!(source.field.bits.to_vec(), (41..=49).map(moved).collect::<Vec<_>>());
        }
    }
}

#[test]
fn neither_the_threads_nor_the_other_families_change_a_table() {
    let oracle = assembler("gfx1030");
    let with = |threads, families| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| solved(&oracle, families))
    };
    let (alone, together) = (with(1, &["smem"]), with(5, &["smem", "sopk", "vop2"]));
    assert_eq!(alone.common, together.common);
    assert_eq!(alone.families[0].table, together.families[0].table);
    assert_eq!(alone.families[0].log, together.families[0].log);
}

#[test]
fn every_committed_table_agrees_with_the_assembler_and_has_a_clean_log() {
    let targets = COMMITTED.targets_with(FORMS_FILE).unwrap();
    assert_eq!(targets.len(), 10);
    for target in targets {
        let tables = COMMITTED.tables(&target).unwrap();
        assert_eq!(tables.forms().count(), forms(&target).forms.len(), "{target}");
        let verdict = verify(&tables, &assembler(&target), 1, 8, &|_| ()).unwrap();
        assert!(
            verdict.differences.is_empty() && verdict.agreed > 7 * verdict.forms,
            "{target}: {verdict:?}"
        );
        for (family, log) in COMMITTED.logs(&target).unwrap() {
            assert_eq!((log.warnings, log.refused), (vec![], vec![]), "{target} {family}");
        }
    }
}
