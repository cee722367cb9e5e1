//! The encodings that a target has for each opcode, and their modifiers.

use std::collections::BTreeMap;

use wavelift_translator::Target;

use crate::support::opcode;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    /// Any of one word, scalar ones too.
    Short,
    Vop3,
    Vop3p,
    Sdwa,
    Dpp,
    Dpp8,
}

#[derive(Clone)]
pub struct Form {
    pub mnemonic: &'static str,
    pub encoding: Encoding,
    modifiers: Vec<&'static str>,
}

impl Form {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }
}

pub fn forms(target: Target) -> BTreeMap<&'static str, Vec<Form>> {
    let mut forms = BTreeMap::<_, Vec<_>>::new();
    for example in target.examples() {
        let encoding = match example.family().rsplit('_').next().unwrap() {
            "vop3" => Encoding::Vop3,
            "vop3p" => Encoding::Vop3p,
            "sdwa" => Encoding::Sdwa,
            "dpp" => Encoding::Dpp,
            "dpp8" => Encoding::Dpp8,
            _ => Encoding::Short,
        };
        let modifiers = example.modifiers().map(|modifier| modifier.name).collect();
        let mnemonic = example.mnemonic();
        forms.entry(opcode(mnemonic)).or_default().push(Form { mnemonic, encoding, modifiers });
    }
    forms
}
