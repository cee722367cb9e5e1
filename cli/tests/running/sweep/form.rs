//! The encodings that a target has for each opcode, and their modifiers.

use std::collections::BTreeMap;

use wavelift_decoder::ModifierValue;
use wavelift_translator::Target;

use crate::support::{Machine, opcode};

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    /// Any of one word, scalar ones too.
    Short,
    Vop3,
    Vop3p,
    Sdwa,
}

/// How the first source comes from another lane.
#[derive(Clone, Copy, PartialEq)]
pub enum Crossing {
    Dpp,
    Dpp8,
}

#[derive(Clone)]
pub struct Form {
    pub mnemonic: &'static str,
    pub encoding: Encoding,
    pub crossing: Option<Crossing>,
    /// The length of `op_sel`.
    pub selectors: usize,
    /// Whether each operand is spelled as half of a register.
    pub halves: Vec<bool>,
    modifiers: Vec<&'static str>,
}

impl Form {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }
}

impl Machine {
    /// 7 for gfx700, up to 11 for gfx1100.
    pub fn major(self) -> u32 {
        let digits = &self.target.name()["gfx".len()..];
        digits[..digits.len() - 2].parse().unwrap()
    }
}

pub fn forms(target: Target) -> BTreeMap<&'static str, Vec<Form>> {
    let mut forms = BTreeMap::<_, Vec<_>>::new();
    for example in target.examples() {
        let family = example.family();
        let (stem, suffix) = family.split_once('_').unwrap_or((family, ""));
        let encoding = match (stem, suffix) {
            ("vop3", _) => Encoding::Vop3,
            ("vop3p", _) => Encoding::Vop3p,
            (_, "sdwa") => Encoding::Sdwa,
            _ => Encoding::Short,
        };
        let crossing = match suffix {
            "dpp" => Some(Crossing::Dpp),
            "dpp8" => Some(Crossing::Dpp8),
            _ => None,
        };
        let selectors = match example.modifier("op_sel").map(|modifier| modifier.value) {
            Some(ModifierValue::List { length, .. }) => length.into(),
            _ => 0,
        };
        let halves = example.operands().map(|operand| operand.half.is_some()).collect();
        let modifiers = example.modifiers().map(|modifier| modifier.name).collect();
        let mnemonic = example.mnemonic();
        let form = Form { mnemonic, encoding, crossing, selectors, halves, modifiers };
        forms.entry(opcode(mnemonic)).or_default().push(form);
    }
    forms
}
