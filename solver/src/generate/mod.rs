//! Writes the decoder's copy of the tables as Rust source.

mod literal;
mod relatives;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use wavelift_encoding::store::{COMMON_FILE, Store, StoreError};
use wavelift_encoding::table::{DUAL, Family, Relation, Tables, operation};

use self::literal::Literal;

const HEADER: &str =
    "// Written by `wavelift generate` from `results/`. Do not edit: mend the solver instead.\n";

/// `v_add_f32` becomes `VAddF32`. An underscore between digits stays.
fn camel_case(name: &str) -> String {
    let mut camel = String::new();
    for word in name.split('_') {
        let is_digit = |character: char| character.is_ascii_digit();
        camel.extend((camel.ends_with(is_digit) && word.starts_with(is_digit)).then_some('_'));
        let mut characters = word.chars();
        camel.extend(
            characters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(characters),
        );
    }
    camel
}

/// A file that is not as it should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Where it is.
    pub path: PathBuf,
    /// What it should hold. `None` if it should not exist.
    pub contents: Option<String>,
}

/// What must change in the decoder's folder `generated` for it to match the tables in `results`.
pub fn changes(results: &Path, generated: &Path) -> Result<Vec<Change>, StoreError> {
    let store = Store::Folder(results.to_owned());
    let targets = store.targets_with(COMMON_FILE)?;
    if targets.is_empty() {
        let reason =
            "there are no solved tables here; run this at the top of the project".to_owned();
        return Err(StoreError { path: results.display().to_string(), reason });
    }
    let tables =
        targets.iter().map(|target| store.tables(target)).collect::<Result<Vec<_>, _>>()?;
    let mut relations = Vec::new();
    for target in store.related()?.iter().filter(|it| !targets.contains(it)) {
        relations.extend(store.relation(target)?);
    }
    let relatives: Vec<&Relation> = relations.iter().filter(|it| it.unrelated.is_none()).collect();
    // The decoder applies the changes with no way to report that they are stale.
    relatives.iter().try_for_each(|it| store.tables(&it.target).map(drop))?;
    let mut sources = decoder_sources(&tables, &relatives);
    sources.push(("relatives.rs".to_owned(), relatives::source(&relatives, &relations)));
    let present =
        std::fs::read_dir(generated).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_ours =
        |path: &PathBuf| std::fs::read_to_string(path).is_ok_and(|text| text.starts_with(HEADER));
    let stale = present
        .filter(|path| !sources.iter().any(|(name, _)| path.ends_with(name)))
        .filter(is_ours);
    let mut changes: Vec<Change> = stale.map(|path| Change { path, contents: None }).collect();
    for (name, source) in sources {
        let path = generated.join(name);
        if std::fs::read_to_string(&path).ok().as_ref() != Some(&source) {
            changes.push(Change { path, contents: Some(source) });
        }
    }
    Ok(changes)
}

/// The files of the decoder's `generated` folder, as names and contents.
fn decoder_sources(targets: &[Tables], relatives: &[&Relation]) -> Vec<(String, String)> {
    let mut files = vec![
        ("mod.rs".to_owned(), index(targets, relatives)),
        ("opcode.rs".to_owned(), opcodes(targets)),
    ];
    files.extend(targets.iter().map(|tables| (format!("{}.rs", module(tables)), target(tables))));
    files
}

fn module(tables: &Tables) -> String {
    tables.common.target.replace('-', "_")
}

fn variant(target: &str) -> String {
    camel_case(&target.replace('-', "_"))
}

fn index(targets: &[Tables], relatives: &[&Relation]) -> String {
    let (mut variants, mut listed) = (String::new(), String::new());
    for Relation { target, nearest, .. } in relatives {
        let variant = variant(target);
        let _ = write!(variants, "    /// `{target}`, a relative of `{nearest}`\n    {variant},\n");
        let _ = writeln!(listed, "    Target::{variant},");
    }
    let each = |line: &dyn Fn(&str, &str, &str) -> String| -> String {
        targets
            .iter()
            .map(|it| line(&it.common.target, &module(it), &variant(&it.common.target)))
            .collect()
    };
    format!(
        "{HEADER}
{}mod opcode;
mod relatives;

pub use opcode::Opcode;
pub(crate) use opcode::OPCODES;
pub(crate) use relatives::{{RELATIVES, UNRELATED}};

/// A processor whose tables are built in, or follow from those that are. The solved ones come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {{
{}{variants}}}

/// In the order of the first variants.
pub(crate) static TARGETS: [&crate::BuiltIn; {}] = [
{}];

pub(crate) const ALL_TARGETS: &[Target] = &[
{}];

pub(crate) const RELATIVE_TARGETS: &[Target] = &[
{listed}];
",
        each(&|_, module, _| format!("mod {module};\n")),
        each(&|name, _, variant| format!("    /// `{name}`\n    {variant},\n")),
        targets.len(),
        each(&|_, module, _| format!("    &{module}::BUILT_IN,\n")),
        each(&|_, _, variant| format!("    Target::{variant},\n")),
    )
}

fn opcodes(targets: &[Tables]) -> String {
    let mnemonics =
        targets.iter().flat_map(Tables::forms).flat_map(|(_, form)| form.mnemonic.split(DUAL));
    let names: BTreeSet<&str> = mnemonics.map(operation).collect();
    let variants: String =
        names.iter().map(|name| format!("    {},\n", camel_case(name))).collect();
    let rows: String = names
        .iter()
        .map(|name| format!("    ({name:?}, Opcode::{}),\n", camel_case(name)))
        .collect();
    format!(
        "{HEADER}
/// A mnemonic without the suffix that names its encoding, for all targets alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Opcode {{
{variants}}}

/// In the order of the variants, which is that of the names.
pub(crate) static OPCODES: [(&str, Opcode); {}] = [
{rows}];
",
        names.len()
    )
}

fn target(tables: &Tables) -> String {
    let mut source = format!(
        "{HEADER}\nuse crate::shorthand::*;\n\npub(super) static BUILT_IN: BuiltIn = BuiltIn {{\n"
    );
    source.push_str("tables: Tables {\ncommon: ");
    tables.common.write(&mut source);
    source.push_str(",\nfamilies: Families::fixed(const { &[");
    for family in &tables.families {
        let _ = write!(source, "{}, ", family.name.to_uppercase());
    }
    source.push_str("] }),\n},\nopcodes: &[\n");
    for family in &tables.families {
        source.push_str("&[\n");
        for form in &family.forms {
            let first = form.mnemonic.split(DUAL).next().unwrap_or_default();
            let _ = writeln!(source, "O::{},", camel_case(operation(first)));
        }
        source.push_str("],\n");
    }
    source.push_str("],\n};\n");
    for family in &tables.families {
        let _ = write!(source, "\nconst {}: Family = ", family.name.to_uppercase());
        Family::write(family, &mut source);
        source.push_str(";\n");
    }
    source
}
