//! The files that hold a processor's tables: their names, and how they are read and laid out.
//!
//! ```text
//! DIR/gfx900/forms.json           the forms to solve
//! DIR/gfx900/common.json          the source numbering and the structured immediates
//! DIR/gfx900/families/vop3.json   one family's table
//! DIR/gfx900/logs/vop3.json       its adoptions, warnings and refusals
//! DIR/processors/gfx902.json      how a processor stands to the solved ones
//! ```

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::plain_text::read_text;
use crate::table::{Common, FORMAT_VERSION, Family, Log, Relation, Tables};

/// The list of forms, within a processor's folder.
pub const FORMS_FILE: &str = "forms.json";
/// What all families share, within a processor's folder.
pub const COMMON_FILE: &str = "common.json";
/// The folder of family tables, within a processor's folder.
pub const FAMILIES_FOLDER: &str = "families";
/// The folder of logs, within a processor's folder.
pub const LOGS_FOLDER: &str = "logs";

/// The folder of the other processors' relations to the solved ones.
const RELATIONS_FOLDER: &str = "processors";

/// Where a processor's [`Relation`] is kept.
pub fn relation_file(target: &str) -> String {
    format!("{RELATIONS_FOLDER}/{target}.json")
}

/// A key that sorts processors the oldest first, and the generic ones last.
pub fn age(target: &str) -> (bool, usize, String) {
    let version = target.split('-').next().unwrap_or(target);
    (version != target, version.len(), target.to_owned())
}

/// Bytes in one stored file. The largest that is built in has a third of a megabyte.
const MAX_FILE_BYTES: u64 = 16 << 20;
/// Families of one processor.
const MAX_FAMILIES: usize = 255;

/// A stored file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{path}: {reason}")]
pub struct StoreError {
    /// The file or folder.
    pub path: String,
    /// What is wrong with it.
    pub reason: String,
}

/// A name selects no family.
#[derive(Debug, thiserror::Error)]
#[error("there is no family \"{name}\" here; there are {known}")]
pub struct UnknownFamily {
    name: String,
    known: String,
}

/// The families among `known` that `wanted` names; all if it names none. An extension's name, such
/// as `sdwa`, stands for every family that has it.
pub fn select_families<'k>(
    known: &[&'k str],
    wanted: &[String],
) -> Result<Vec<&'k str>, UnknownFamily> {
    let names = |name: &str, family: &str| {
        family.eq_ignore_ascii_case(name)
            || family.split_once('_').is_some_and(|it| it.1.eq_ignore_ascii_case(name))
    };
    if let Some(name) = wanted.iter().find(|name| !known.iter().any(|family| names(name, family))) {
        return Err(UnknownFamily { name: name.clone(), known: known.join(", ") });
    }
    let is_wanted =
        |family: &&str| wanted.is_empty() || wanted.iter().any(|name| names(name, family));
    Ok(known.iter().copied().filter(is_wanted).collect())
}

/// Where tables are kept.
#[derive(Clone, Debug)]
pub enum Store {
    /// A folder with one folder for each processor.
    Folder(PathBuf),
    /// Files compiled into the program, as paths with `/` and contents.
    BuiltIn(&'static [(&'static str, &'static str)]),
}

impl Store {
    fn error(&self, path: &str, reason: impl ToString) -> StoreError {
        let path = match self {
            Store::Folder(folder) => folder.join(path).display().to_string(),
            Store::BuiltIn(_) => format!("built-in {path}"),
        };
        StoreError { path, reason: reason.to_string() }
    }

    /// The names in a folder of the store, sorted. A missing folder has none.
    fn names(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        let mut names: Vec<String> = match self {
            Store::Folder(root) => match std::fs::read_dir(root.join(folder)) {
                Ok(entries) => {
                    entries.flatten().flat_map(|it| it.file_name().into_string()).collect()
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
                Err(error) => return Err(self.error(folder, error)),
            },
            Store::BuiltIn(files) => {
                let within = files.iter().filter_map(|(path, _)| path.strip_prefix(folder));
                within.filter_map(|rest| rest.split('/').next()).map(str::to_owned).collect()
            }
        };
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// A file's contents, or `None` if there is no such file.
    pub fn text(&self, path: &str) -> Result<Option<Cow<'static, str>>, StoreError> {
        match self {
            Store::Folder(root) => match read_file(&root.join(path)) {
                Ok(text) => Ok(Some(text.into())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
                Err(error) => Err(self.error(path, error)),
            },
            Store::BuiltIn(files) => {
                Ok(files.iter().find(|(name, _)| *name == path).map(|&(_, text)| text.into()))
            }
        }
    }

    /// A versioned JSON file, or `None` if there is no such file.
    pub fn read<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, StoreError> {
        #[derive(serde::Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Some(text) = self.text(path)? else { return Ok(None) };
        let text = &*text;
        let Versioned { version } = serde_json::from_str(text).map_err(|e| self.error(path, e))?;
        if version != FORMAT_VERSION {
            let reason =
                format!("its format version is {version}; this wavelift reads {FORMAT_VERSION}");
            return Err(self.error(path, reason));
        }
        serde_json::from_str(text).map(Some).map_err(|error| self.error(path, error))
    }

    /// The processors that have this file, such as [`COMMON_FILE`].
    pub fn targets_with(&self, file: &str) -> Result<Vec<String>, StoreError> {
        let mut targets = self.names("")?;
        targets.retain(|it| {
            self.names(&format!("{it}/")).is_ok_and(|all| all.iter().any(|n| n == file))
        });
        targets.sort_by_cached_key(|name| age(name));
        Ok(targets)
    }

    /// The names of the families that have a file in `folder`, such as [`FAMILIES_FOLDER`].
    pub fn families_in(&self, target: &str, folder: &str) -> Result<Vec<String>, StoreError> {
        let names = self.names(&format!("{target}/{folder}/"))?;
        Ok(names.iter().filter_map(|name| name.strip_suffix(".json")).map(str::to_owned).collect())
    }

    /// The processors that have a [`Relation`].
    pub fn related(&self) -> Result<Vec<String>, StoreError> {
        let names = self.names(&format!("{RELATIONS_FOLDER}/"))?;
        let mut targets: Vec<String> =
            names.iter().filter_map(|name| name.strip_suffix(".json")).map(str::to_owned).collect();
        targets.sort_by_cached_key(|name| age(name));
        Ok(targets)
    }

    /// How a processor stands to the solved ones, if that is known.
    pub fn relation(&self, target: &str) -> Result<Option<Relation>, StoreError> {
        let path = relation_file(target);
        let Some(relation) = self.read::<Relation>(&path)? else { return Ok(None) };
        relation.validate(target).map_err(|reason| self.error(&path, reason))?;
        Ok(Some(relation))
    }

    /// The relation of a processor that has no tables of its own, if those of others serve it.
    fn relative(&self, target: &str) -> Result<Option<Relation>, StoreError> {
        if self.text(&format!("{target}/{COMMON_FILE}"))?.is_some() {
            return Ok(None);
        }
        let relation = self.relation(target)?;
        match relation.as_ref().and_then(|it| it.unrelated.as_ref()) {
            Some(why) => {
                let reason =
                    format!("{target} is not solved, nor a relative of a solved target: {why}");
                Err(self.error(&relation_file(target), reason))
            }
            None => Ok(relation),
        }
    }

    fn common(&self, target: &str) -> Result<Common, StoreError> {
        let path = format!("{target}/{COMMON_FILE}");
        let Some(common) = self.read::<Common>(&path)? else {
            let known = self.targets_with(COMMON_FILE)?.join(", ");
            let known = if known.is_empty() { "no target".to_owned() } else { known };
            let reason = format!("{target} has not been solved here; there are tables for {known}");
            return Err(self.error(&path, reason));
        };
        common.validate().map_err(|reason| self.error(&path, reason))?;
        Ok(common)
    }

    /// Reads and checks all of a processor's tables: its own, or those that its relation gives.
    pub fn tables(&self, target: &str) -> Result<Tables, StoreError> {
        let Some(Relation { nearest, changes, .. }) = self.relative(target)? else {
            return self.own_tables(target);
        };
        let mut lenders = BTreeMap::new();
        for name in changes.borrows.iter().map(|loan| &*loan.target) {
            if !lenders.contains_key(name) {
                lenders.insert(name, self.own_tables(name)?);
            }
        }
        let solved = self.own_tables(&nearest)?;
        let tables = changes.apply(target, &solved, |name| lenders.get(name)).and_then(|tables| {
            tables.common.validate()?;
            tables.families.iter().try_for_each(|family| family.validate(&tables.common))?;
            Ok(tables)
        });
        tables.map_err(|reason| self.error(&relation_file(target), reason))
    }

    fn own_tables(&self, target: &str) -> Result<Tables, StoreError> {
        let common = self.common(target)?;
        let mut families = Vec::new();
        let names = self.families_in(target, FAMILIES_FOLDER)?;
        if names.len() > MAX_FAMILIES {
            let reason =
                format!("it has {} families, and the limit is {MAX_FAMILIES}", names.len());
            return Err(self.error(&format!("{target}/{FAMILIES_FOLDER}"), reason));
        }
        for name in names {
            let path = format!("{target}/{FAMILIES_FOLDER}/{name}.json");
            if let Some(family) = self.read::<Family>(&path)? {
                family.validate(&common).map_err(|reason| self.error(&path, reason))?;
                families.push(family);
            }
        }
        Ok(Tables::new(common, families))
    }

    /// Reads a processor's logs, each with its family's name. A relative has what its solved
    /// target's logs say of the mnemonics that it has too.
    pub fn logs(&self, target: &str) -> Result<Vec<(String, Log)>, StoreError> {
        let Some(relation) = self.relative(target)? else { return self.own_logs(target) };
        let tables = self.tables(target)?;
        let mnemonics: BTreeSet<&str> = tables.forms().map(|(_, form)| &*form.mnemonic).collect();
        let mut logs = self.own_logs(&relation.nearest)?;
        logs.retain(|(name, _)| tables.families.iter().any(|family| *family.name == **name));
        logs.iter_mut().for_each(|(_, log)| log.narrow(|name| mnemonics.contains(name)));
        Ok(logs)
    }

    fn own_logs(&self, target: &str) -> Result<Vec<(String, Log)>, StoreError> {
        self.common(target)?;
        let mut logs = Vec::new();
        for name in self.families_in(target, LOGS_FOLDER)? {
            logs.extend(
                self.read(&format!("{target}/{LOGS_FOLDER}/{name}.json"))?.map(|it| (name, it)),
            );
        }
        Ok(logs)
    }
}

fn read_file(path: &Path) -> io::Result<String> {
    read_text(std::fs::File::open(path)?, MAX_FILE_BYTES)
}

/// JSON that reads well in a diff: each element of a top-level list of objects has its own line.
pub fn to_json(value: &impl Serialize) -> serde_json::Result<String> {
    let compact = serde_json::to_string(value)?;
    let mut out = String::with_capacity(compact.len() * 9 / 8);
    let (mut depth, mut in_string, mut escaped, mut in_rows) = (0, false, false, false);
    let mut chars = compact.chars().peekable();
    while let Some(next) = chars.next() {
        let (before, after) = match next {
            _ if in_string => {
                (in_string, escaped) = (escaped || next != '"', !escaped && next == '\\');
                ("", "")
            }
            '"' => {
                in_string = true;
                ("", "")
            }
            '{' | '[' => {
                depth += 1;
                in_rows |= depth == 2 && next == '[' && chars.peek() == Some(&'{');
                (
                    "",
                    if depth == 1 {
                        "\n "
                    } else if depth == 2 && in_rows {
                        "\n  "
                    } else {
                        ""
                    },
                )
            }
            '}' | ']' => {
                depth -= 1;
                let closes_rows = depth == 1 && std::mem::take(&mut in_rows);
                if depth == 0 { ("\n", "\n") } else { (if closes_rows { "\n " } else { "" }, "") }
            }
            ',' if depth == 1 => ("", "\n "),
            ',' if depth == 2 && in_rows => ("", "\n  "),
            _ => ("", ""),
        };
        let _ = write!(out, "{before}{next}{after}");
    }
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_get_their_own_lines_and_strings_are_left_alone() {
        let value = serde_json::json!({"a": [1, 2], "rows": [{"x": "\\\",[{"}, {"x": [{}, {}]}]});
        let expected = r#"{
 "a":[1,2],
 "rows":[
  {"x":"\\\",[{"},
  {"x":[{},{}]}
 ]
}
"#;
        assert_eq!(to_json(&value).unwrap(), expected);
    }
}
