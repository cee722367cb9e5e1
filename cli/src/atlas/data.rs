//! What the page shows, as the JSON that `assets/model.js` reads.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wavelift_encoding::store::{FORMS_FILE, Store};
use wavelift_encoding::table::{Common, Family, Form, Log, Source, Tables};
use wavelift_probes::forms::Unprobed;

use super::field;
use super::verdicts::Verdicts;
use crate::encodings::fields;

/// Of the data within the page, which only the page's own script reads.
const VERSION: u32 = 1;

#[derive(Default, Serialize)]
pub struct Atlas {
    version: u32,
    wavelift: &'static str,
    targets: Vec<Target>,
    fields: Pool,
    layouts: Pool,
    verdicts: Pool,
}

/// Values that many forms share, each stored once and known by its index.
#[derive(Default, Serialize)]
#[serde(transparent)]
struct Pool {
    values: Vec<Value>,
    #[serde(skip)]
    indices: HashMap<String, usize>,
}

impl Pool {
    fn add(&mut self, value: &impl Serialize) -> serde_json::Result<usize> {
        let value = serde_json::to_value(value)?;
        Ok(*self.indices.entry(value.to_string()).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        }))
    }
}

#[derive(Serialize)]
struct Target {
    name: String,
    assembler: String,
    wave: u32,
    sources: Vec<Source>,
    families: Vec<FamilyEntry>,
    /// By mnemonic, and within one in the order in which `explain` draws its shapes.
    forms: Vec<Row>,
    logs: Vec<(String, Log)>,
    unprobed: Vec<Unprobed>,
}

#[derive(Serialize)]
struct FamilyEntry {
    name: String,
    opcode_bits: Vec<u8>,
    /// Two mnemonics, and words that both assemble to.
    aliases: Vec<[String; 3]>,
}

#[derive(Serialize)]
struct Layout {
    size: u8,
    fields: Vec<usize>,
    unexplained: Vec<u8>,
    spare: Vec<u8>,
}

/// The mnemonic, family, opcode, layout, verdict, and the example's text and words. Keys would
/// double the page's size.
#[derive(Serialize)]
struct Row(String, usize, u32, usize, usize, String, Vec<u32>);

/// The part of a list of forms that no table has.
#[derive(Deserialize)]
struct Discovered {
    #[serde(default)]
    unprobed: Vec<Unprobed>,
}

impl FamilyEntry {
    fn new(family: &Family) -> FamilyEntry {
        let aliases = family.aliases.iter().filter_map(|alias| {
            let [first, second] = alias.forms.map(|at| family.forms.get(usize::from(at)));
            let [first, second] = [first?, second?].map(|form| form.mnemonic.to_string());
            Some([first, second, alias.witness.to_string()])
        });
        FamilyEntry {
            name: family.name.to_string(),
            opcode_bits: family.opcode_bits.to_vec(),
            aliases: aliases.collect(),
        }
    }
}

impl Atlas {
    pub fn read(store: &Store, targets: &[String]) -> anyhow::Result<Atlas> {
        let mut atlas =
            Atlas { version: VERSION, wavelift: env!("CARGO_PKG_VERSION"), ..Atlas::default() };
        for name in targets {
            let tables = store.tables(name)?;
            let Common { assembler, wave, sources, .. } = &tables.common;
            let discovered = store.read::<Discovered>(&format!("{name}/{FORMS_FILE}"))?;
            let forms = atlas.rows(&tables, &Verdicts::of(name))?;
            atlas.targets.push(Target {
                name: name.clone(),
                assembler: assembler.to_string(),
                wave: wave.lanes(),
                sources: sources.to_vec(),
                families: tables.families.iter().map(FamilyEntry::new).collect(),
                forms,
                logs: store.logs(name)?,
                unprobed: discovered.map(|it| it.unprobed).unwrap_or_default(),
            });
        }
        Ok(atlas)
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().map(|target| target.name.as_str())
    }

    pub fn forms(&self) -> usize {
        self.targets.iter().map(|target| target.forms.len()).sum()
    }

    fn rows(&mut self, tables: &Tables, verdicts: &Verdicts) -> serde_json::Result<Vec<Row>> {
        let places: HashMap<*const Form, [usize; 2]> = (tables.families.iter().enumerate())
            .flat_map(|(family, it)| {
                it.forms.iter().enumerate().map(move |(at, form)| (&raw const *form, [family, at]))
            })
            .collect();
        let mnemonics: BTreeSet<&str> = tables.forms().map(|(_, form)| &*form.mnemonic).collect();
        let (mut rows, mut layouts) = (Vec::new(), HashMap::new());
        for (family, form) in mnemonics.iter().flat_map(|name| fields::shapes(tables, name)) {
            let place @ [index, _] = places[&(&raw const *form)];
            let layout = match layouts.get(&(index, form.layout)) {
                Some(&known) => known,
                None => self.layout(tables, family, form)?,
            };
            layouts.insert((index, form.layout), layout);
            // Read as this form, since the decoder would print the first of two aliases.
            let bits = form.bits ^ family.layout(form).example;
            let example = tables.decode_as(place, bits, tables.common.wave).ok();
            let verdict = self.verdicts.add(&verdicts.on(example.as_ref()))?;
            let (text, words) = match &example {
                Some(example) => (example.to_string(), example.words()),
                None => {
                    let words = usize::from(family.layout(form).size) / size_of::<u32>();
                    (form.mnemonic.to_string(), &bits.0[..words])
                }
            };
            let mnemonic = form.mnemonic.to_string();
            rows.push(Row(mnemonic, index, form.opcode, layout, verdict, text, words.to_vec()));
        }
        Ok(rows)
    }

    fn layout(
        &mut self,
        tables: &Tables,
        family: &Family,
        form: &Form,
    ) -> serde_json::Result<usize> {
        let layout = family.layout(form);
        let fields = field::all(tables, family, form);
        let unexplained = family.unexplained_bits(layout);
        self.layouts.add(&Layout {
            size: layout.size,
            fields: fields.iter().map(|it| self.fields.add(it)).collect::<Result<_, _>>()?,
            unexplained: unexplained.ones().collect(),
            spare: (layout.spare & unexplained).ones().collect(),
        })
    }
}
