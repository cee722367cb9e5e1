use tempfile::TempDir;

use super::*;

fn cache() -> (TempDir, Cache) {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(folder.path().join("not/yet"));
    (folder, cache)
}

fn key(name: &str) -> Key {
    Key::new([name])
}

fn age(path: &Path, hours: u64) {
    let then = SystemTime::now() - Duration::from_secs(3600 * hours);
    File::open(path).unwrap().set_modified(then).unwrap();
}

#[test]
fn parts_of_a_key_do_not_run_together() {
    assert_ne!(Key::new(["ab", "c"]), Key::new(["a", "bc"]));
}

#[test]
fn any_damage_makes_an_entry_missing() {
    let ((_folder, cache), key) = (cache(), key("a"));
    assert_eq!(cache.get(&key), None);
    cache.put(&key, b"contents");
    assert_eq!(cache.get(&key).unwrap(), b"contents");
    let good = fs::read(cache.path(&key)).unwrap();
    for at in 0..good.len() {
        let mut flipped = good.clone();
        flipped[at] ^= 1;
        for damaged in [flipped, good[..at].to_vec(), [&good, &good[at..]].concat()] {
            fs::write(cache.path(&key), damaged).unwrap();
            assert_eq!(cache.get(&key), None, "at byte {at}");
        }
    }
    cache.put(&key, b"mended");
    assert_eq!(cache.get(&key).unwrap(), b"mended");
}

#[test]
fn an_entry_under_another_name_is_missing() {
    let (_folder, cache) = cache();
    cache.put(&key("one device"), b"contents");
    fs::rename(cache.path(&key("one device")), cache.path(&key("another"))).unwrap();
    assert_eq!(cache.get(&key("another")), None);
}

#[test]
fn the_entries_used_longest_ago_make_room() {
    let entry = (SIGNATURE.len() + HASH_BYTES + 10) as u64;
    for (most_bytes, most_entries) in [(3 * entry, 100), (100 * entry, 3)] {
        let (_folder, cache) = cache();
        let cache = Cache { most_bytes, most_entries, ..cache };
        for (name, hours) in [("a", 3), ("b", 2), ("c", 1)] {
            cache.put(&key(name), &[0; 10]);
            age(&cache.path(&key(name)), hours);
        }
        cache.get(&key("a")).unwrap();
        cache.put(&key("d"), &[0; 10]);
        cache.put(&key("too large"), &vec![0; most_bytes as usize]);
        let kept = ["a", "b", "c", "d", "too large"].map(|name| cache.get(&key(name)).is_some());
        assert_eq!(kept, [true, false, true, true, false]);
    }
}

#[test]
fn only_its_own_files_are_removed() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache { most_entries: 1, ..Cache::new(folder.path()) };
    let [abandoned, in_progress] = ["old", "new"].map(|name| format!("{UNFINISHED}{name}"));
    let files = [("notes.txt", 9), ("diary.entry", 9), (&in_progress, 0), (&abandoned, 2)];
    for (name, hours) in files {
        fs::write(folder.path().join(name), "text").unwrap();
        age(&folder.path().join(name), hours);
    }
    cache.put(&key("a"), b"contents");
    assert_eq!(files.map(|(name, _)| folder.path().join(name).exists()), [true, true, true, false]);
}

#[test]
fn a_reader_never_sees_half_an_entry() {
    let ((_folder, cache), key) = (cache(), key("a"));
    cache.put(&key, &[0; 50_000]);
    std::thread::scope(|scope| {
        for byte in 1..4 {
            let cache = &cache;
            scope.spawn(move || {
                for _ in 0..30 {
                    cache.put(&key, &[byte; 50_000]);
                    assert_eq!(cache.get(&key).unwrap().len(), 50_000);
                }
            });
        }
    });
}

#[test]
fn the_environment_chooses_the_folder() {
    let folder = |variables: [&str; 3]| {
        let pairs = ["WAVELIFT_CACHE", "XDG_CACHE_HOME", "HOME"].into_iter().zip(variables);
        user_folder(|name| pairs.clone().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
    };
    assert_eq!(folder(["here", "/xdg", "/home"]), Some("here".into()));
    assert_eq!(folder(["off", "/xdg", "/home"]), None);
    assert_eq!(folder(["", "/xdg", "/home"]), Some("/xdg/wavelift".into()));
    assert_eq!(folder(["", "relative", "/home"]), Some("/home/.cache/wavelift".into()));
    assert_eq!(folder(["", "", ""]), None);
}
