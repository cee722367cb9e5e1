//! Any files are tables or an error, and tables that are accepted decode and encode anything.
//!
//! An input is `common.json`, a family's file and some code, with a zero byte between them. The
//! second part is also read as a log and as a list of forms.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;
use wavelift_decoder::{Bits, Decoder, WaveSize};
use wavelift_encoding::store::Store;
use wavelift_encoding::table::Log;
use wavelift_fuzz::{exercise, files, project};
use wavelift_probes::forms::FormList;

const FAMILY: &str = "t/families/f.json";

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("t/families")).unwrap();
    folder
});

fn read(path: impl AsRef<std::path::Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// A family with one layout and one form, so that most changes to it matter.
fn cut_down(family: &Value, index: usize) -> Value {
    let (mut cut, mut layout) = (family.clone(), family["layouts"][index].clone());
    let mut forms = family["forms"].as_array().unwrap().iter();
    let mut form = forms.find(|form| form["layout"] == index).unwrap().clone();
    for key in ["operands", "modifiers"] {
        let used = layout[key].as_array().cloned().unwrap_or_default();
        cut[key] =
            used.iter().map(|at| family[key][at.as_u64().unwrap() as usize].clone()).collect();
        layout[key] = (0..used.len()).collect();
        for entry in cut[key].as_array_mut().unwrap() {
            entry.get_mut("field").map(|field| field.as_object_mut().unwrap().remove("evidence"));
        }
    }
    form["layout"] = json!(0);
    (cut["layouts"], cut["forms"], cut["aliases"]) = (json!([layout]), json!([form]), json!([]));
    cut
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    let mut add = |common: &Value, other: &Value| {
        seeds.push(format!("{common}\0{other}\0\0\0\0\0\0\0\0\0\0\0\0\0").into_bytes());
    };
    for target in ["gfx700", "gfx900", "gfx90a", "gfx1200"] {
        let whole = read(project(&format!("results/{target}/common.json")));
        for family in files(&format!("results/{target}/families"), "json").iter().map(read) {
            let layouts = family["layouts"].as_array().unwrap().len();
            for cut in (0..layouts).step_by(layouts.div_ceil(6)).map(|at| cut_down(&family, at)) {
                let (mut common, text) = (whole.clone(), cut.to_string());
                let is_used = |it: &Value| text.contains(&format!("\"notation\":{}", it["name"]));
                common["notations"].as_array_mut().unwrap().retain(is_used);
                add(&common, &cut);
            }
        }
    }
    for path in ["results/gfx900/logs/vop3.json", "results/gfx900/forms.json"] {
        let mut file = read(project(path));
        let lists = file.as_object_mut().unwrap().values_mut().filter_map(Value::as_array_mut);
        lists.for_each(|list| list.truncate(3));
        add(&json!({}), &file);
    }
    seeds
}

libfuzzer_sys::fuzz_target!(init: wavelift_fuzz::sow(seeds), |input: &[u8]| {
    let mut parts = input.splitn(3, |&byte| byte == 0);
    let [common, family, flips] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    for (name, contents) in [("t/common.json", common), (FAMILY, family)] {
        // Writing over a file makes some file systems wait for the disk.
        let path = FOLDER.path().join(name);
        fs::remove_file(&path).ok();
        fs::write(path, contents).unwrap();
    }
    let store = Store::Folder(FOLDER.path().into());
    let Ok(tables) = store.tables("t") else {
        let _ = (store.read::<Log>(FAMILY), store.read::<FormList>(FAMILY));
        return;
    };
    for wave in [WaveSize::Wave32, WaveSize::Wave64] {
        let decoder = Decoder::with_tables(&tables).with_wave(wave);
        decoder.examples().take(4).for_each(exercise);
        for (_, form) in tables.forms().take(4) {
            for flips in [Bits::from_bytes(flips), !Bits::NONE] {
                let fields = tables.families.iter().fold(Bits::NONE, |all, family| {
                    family.layouts.iter().fold(all, |all, it| all | family.field_bits(it))
                });
                let bytes = (form.bits ^ (flips & fields)).to_bytes();
                let _ = (decoder.decode(&bytes).map(exercise), decoder.decode(&bytes[..4]));
            }
        }
    }
});
