//! Atlases of tables that are not the built-in ones.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use wavelift_results::FILES;

use crate::browser::Browser;
use crate::{assert_has, report};

/// Everything that could end a script, a comment, a string or an attribute, or start a tag.
const MARKUP: &str = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>\
    \"'\\&amp;${a}\u{2028}\u{2029}%#";

/// Copies gfx900's tables of `families` as those of `target`, with `change` applied to each file.
fn copy_tables(folder: &Path, target: &str, families: &[&str], change: impl Fn(&mut Value)) {
    for (path, text) in FILES {
        let Some(path) = path.strip_prefix("gfx900/").map(Path::new) else { continue };
        let name = path.file_stem().unwrap().to_str().unwrap();
        if ["common", "forms"].contains(&name) || families.contains(&name) {
            let mut value = serde_json::from_str(text).unwrap();
            change(&mut value);
            let path = folder.join(target).join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, value.to_string()).unwrap();
        }
    }
}

/// Appends the markup to every string that is not a word of the format itself.
fn add_markup(value: &mut Value) {
    const KEPT: [&str; 13] = [
        "bits", "mask", "spare", "witness", "kind", "style", "shape", "folds", "means", "file",
        "wave", "number", "target",
    ];
    match value {
        Value::String(text) if !text.is_empty() => text.push_str(MARKUP),
        Value::Array(items) => items.iter_mut().for_each(add_markup),
        Value::Object(entries) => {
            let is_layout = entries.contains_key("size");
            let is_kept = |key: &str| KEPT.contains(&key) || (is_layout && key == "example");
            entries.iter_mut().filter(|it| !is_kept(it.0)).for_each(|it| add_markup(it.1));
        }
        _ => {}
    }
}

#[test]
fn text_from_tables_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let odd_target = "<img src=x onerror=alert(3)>\"&";
    // A family finds its log by its name, so one of them keeps that.
    copy_tables(folder.path(), "gfx900", &["vop3", "sopp"], |table| {
        let keeps_name = table["name"] == "vop3";
        add_markup(table);
        if keeps_name {
            table["name"] = "vop3".into();
        }
    });
    copy_tables(folder.path(), odd_target, &["sopp"], add_markup);
    report(folder.path(), "atlas -o site --tables .");
    let mut browser = Browser::open(&folder.path().join("site"), "q=cndmask");
    let marked = |name: &str| format!("{name}{MARKUP}");
    assert_eq!(browser.texts("#results a"), [marked("v_cndmask_b32_e64")]);
    assert_has(&browser.text(".targets"), &[odd_target, MARKUP]);

    let mut visit = |selector: &str, page: &str, places: &[&str]| {
        browser.eval(&format!("all({})[0].click()", json!(selector)));
        browser.until(&format!("all('.{page}-page').length"));
        places.iter().for_each(|place| assert_has(&browser.text(place), &[MARKUP]));
        let elements = browser.eval("[all('script').length, all('img, [onerror]').length]");
        assert_eq!(elements, json!([2, 0]));
    };
    visit("#results a", "form", &["h1", ".example", ".segment", ".probe", ".adoption"]);
    visit(".facts a", "opcodes", &[".tabs", ".map"]);
    visit("a[href='#codes=']", "codes", &[".map"]);
    visit("a[href='#diff=']", "diff", &[".removed"]);
    visit("a[href='#log=']", "log", &[".log"]);

    browser.go("form=%3Cimg+src%3Dx%3E&q=%3Cimg+src%3Dy%3E");
    assert_has(&browser.text("main"), &["No target has a form named <img src=x>."]);
}

#[test]
fn only_forms_that_the_translator_has_get_its_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let rename = |table: &mut Value| {
        for form in table.get_mut("forms").and_then(Value::as_array_mut).into_iter().flatten() {
            if form["mnemonic"] == "s_not_b32" {
                form["mnemonic"] = "s_new_b32".into();
            }
        }
    };
    copy_tables(folder.path(), "gfx900", &["sop1"], rename);
    copy_tables(folder.path(), "gfx9999", &["sop1"], rename);
    report(folder.path(), "atlas -o site --tables .");
    let mut browser = Browser::open(&folder.path().join("site"), "");
    for (fragment, verdict) in [
        ("form=s_mov_b32&target=gfx900", "✓ translates"),
        ("form=s_new_b32&target=gfx900", "the translator's built-in tables do not have this form"),
        ("form=s_mov_b32&target=gfx9999", "gfx9999 is not among the translator's targets"),
    ] {
        browser.go(fragment);
        assert_eq!(browser.text(".translation"), verdict);
    }
}
