//! What the command does to the folder that it is given.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;

use crate::{assert_has, report, wavelift};

#[track_caller]
fn refuses(folder: &Path, line: &str, parts: &[&str]) {
    let output = wavelift(folder, line);
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), parts);
}

#[test]
fn the_page_is_the_same_every_time_and_its_neighbours_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| fs::read(folder.path().join(name)).unwrap();
    let first = report(folder.path(), "atlas -o a/b --target gfx900,gfx700");
    assert_eq!(first["targets"], json!(["gfx700", "gfx900"]));
    assert_eq!(first["bytes"], read("a/b/index.html").len());

    report(folder.path(), "atlas -o c --target gfx700");
    fs::write(folder.path().join("c/notes.txt"), "mine").unwrap();
    report(folder.path(), "atlas -o c --target GFX700,gfx900:xnack-,gfx700");
    assert!(read("c/index.html") == read("a/b/index.html"));
    assert_eq!(read("c/notes.txt"), b"mine");
    assert_eq!(fs::read_dir(folder.path().join("c")).unwrap().count(), 2);
}

#[test]
fn a_page_that_is_not_an_atlas_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("index.html");
    for contents in ["<!doctype html><h1>My site</h1>", ""] {
        fs::write(&page, contents).unwrap();
        refuses(folder.path(), "atlas -o .", &["index.html", "not an atlas"]);
        assert_eq!(fs::read_to_string(&page).unwrap(), contents);
    }
    refuses(folder.path(), "atlas -o index.html", &["index.html is not a folder"]);
    fs::remove_file(&page).unwrap();
    symlink("nowhere", &page).unwrap();
    refuses(folder.path(), "atlas -o .", &["not an atlas"]);
    assert!(page.is_symlink());
}

#[test]
fn bad_tables_write_nothing() {
    let folder = tempfile::tempdir().unwrap();
    refuses(folder.path(), "atlas -o site --target gfx901", &["gfx901", "gfx900"]);
    refuses(folder.path(), "atlas -o site --tables .", &["no solved target"]);
    fs::create_dir(folder.path().join("gfx900")).unwrap();
    fs::write(folder.path().join("gfx900/common.json"), "{\"version\": 1,").unwrap();
    refuses(folder.path(), "atlas -o site --tables .", &["gfx900/common.json"]);
    assert!(!folder.path().join("site").exists());
}
