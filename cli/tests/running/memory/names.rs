//! gfx11 renamed nearly every memory instruction. The models know the older names.

/// The name that an instruction had before gfx11, or would have had. Sizes keep their spelling, and
/// `ds_cmpstore` its name, since its operands differ from those of `ds_cmpst`.
pub fn older(mnemonic: &str) -> String {
    if mnemonic.starts_with("ds_") {
        let changes = [
            ("_storexchg", "_wrxchg"),
            ("_store", "_write"),
            ("_load", "_read"),
            ("_2addr", "2"),
            ("_stride64", "st64"),
        ];
        return changes.iter().fold(mnemonic.into(), |name, (new, old)| name.replace(new, old));
    }
    if let Some((prefix, rest)) = mnemonic.split_once("_atomic_") {
        let Some((verb, kind)) = rest.split_once('_').filter(|it| it.1 != "x2") else {
            return mnemonic.into();
        };
        let size = if kind.ends_with("64") { "_x2" } else { "" };
        return format!("{prefix}_atomic_{}{size}", operation(verb, kind));
    }
    for half in ["_d16_hi", "_d16"] {
        match mnemonic.split_once(half) {
            Some((before, after)) if before.ends_with("load") || before.ends_with("store") => {
                return match after.strip_prefix("_format") {
                    Some(letters) => format!("{before}_format{half}{letters}"),
                    None => format!("{before}{after}{half}"),
                };
            }
            _ => {}
        }
    }
    mnemonic.replace("_addtid_b32", "_dword_addtid")
}

/// An atomic's name in global memory, from its verb and a type such as `u32`.
pub fn operation(verb: &str, kind: &str) -> String {
    match (verb, &kind[..1]) {
        (_, "f") => format!("f{verb}"),
        ("min" | "max", "i") => format!("s{verb}"),
        ("min" | "max", _) => format!("u{verb}"),
        _ => verb.into(),
    }
}
