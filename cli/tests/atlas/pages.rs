//! The atlas of the built-in tables, as a reader uses it.

use serde_json::{Value, json};
use wavelift_decoder::Target;

use crate::browser::Browser;
use crate::{assert_has, report, site, wavelift};

/// For each element, the numbers of the ruler that it lies under on the screen.
const UNDER: &str = "
    const under = (element) => {
        const { left, right } = element.getBoundingClientRect();
        return [...element.parentNode.querySelectorAll('.position')].filter((it) => {
            const { x, width } = it.getBoundingClientRect();
            return left < x + width / 2 && x + width / 2 < right;
        }).map((it) => Number(it.textContent));
    };";

/// The expected values are those of the VOP3A format in AMD's Vega and RDNA 2 manuals.
#[test]
fn a_form_shows_its_bits_where_they_lie_with_their_evidence() {
    let mut browser = Browser::open(site(), "form=v_cndmask_b32_e64&target=gfx900&field=src2");
    let drawn = browser.eval(&format!(
        "{UNDER} all('.large .segment:not(.unexplained), .large .adopted')
            .map((it) => `${{it.textContent}} ${{under(it)[0]}}:${{under(it).pop()}}`).join(', ')"
    ));
    let expected = "110100 31:26, opcode 256 25:16, src1_abs 9:9, src0_abs 8:8, vdst 7:0, \
        src1_neg 62:62, src0_neg 61:61, src2 58:50, src1 49:41, src0 40:32,  58:58";
    assert_eq!(drawn, expected);
    let hatched = browser.eval(&format!("{UNDER} all('.large .unexplained').flatMap(under)"));
    assert_eq!(hatched, json!([15, 14, 13, 12, 11, 10, 63, 60, 59]));

    let adoptions = report(site(), "adoptions --target gfx900 --family vop3");
    let adoption = adoptions.as_array().unwrap().iter().find(|it| it["field"] == "src2").unwrap();
    let reason = adoption["reason"].as_str().unwrap().replace('`', "");
    assert_has(&browser.text("tr.chosen .adoption"), &["Adopted bit 58", &reason]);
    let explained = report(site(), "explain v_cndmask_b32_e64 --target gfx900");
    assert_eq!(json!(browser.texts("tr.chosen .probe")), explained["fields"][3]["probes"]);
    let decoded = report(site(), &format!("decode {}", browser.text(".example .bytes")));
    assert_eq!(decoded["text"], browser.text(".example .text"));
    assert_has(&browser.text(".changes"), &["renumbered 256 → 257", "prefix 110100 → 110101"]);

    browser.go("form=v_swap_b32&target=gfx900");
    assert_has(&browser.text(".dispute"), &["bit 8 is unexplained"]);
    browser.go("form=s_waitcnt&target=gfx900");
    assert_has(&browser.text(".changes"), &["wider vmcnt 0-3 → 0-3, 14, 15", "expcnt 4-6 → 0-2"]);
    browser.go("form=v_mov_b32_sdwa&target=gfx900");
    assert_has(&browser.text("tr[data-field=dst_sel]"), &["dst_sel:WORD_1 = 5"]);
    browser.go("form=s_load_dwordx4&target=gfx900");
    assert_has(&browser.text("tr[data-field=sdata]"), &["aligned to 4", "4 registers"]);
}

/// `WAVELIFT_STRIDE=1` draws a form of every layout.
#[test]
fn forms_of_every_family_draw_each_bit_once_and_find_their_adoptions() {
    let stride = std::env::var("WAVELIFT_STRIDE").unwrap_or("60".into());
    let mut browser = Browser::open(site(), "q=v_nop");
    let found = browser.eval(&format!(
        "const {{ targets }} = JSON.parse(texts('#data')[0]);
        const [families, layouts, wrong] = [new Set(), new Set(), []];
        const isNew = (seen, key) => !seen.has(key) && seen.add(key);
        for (const {{ name: target, forms, families: own }} of targets) {{
            let shape;
            forms.forEach(([form, family, , layout, , example, words], at) => {{
                shape = forms[at - 1]?.[0] === form ? shape + 1 : 1;
                const isDue = isNew(layouts, layout) && layout % {stride} === 0;
                if (!isNew(families, own[family].name) && !isDue) return;
                go(new URLSearchParams({{ form, target, shape }}));
                const bits = all('.large .segment').flatMap((it) => it.dataset.bits.split(' '));
                const holds = bits.length === 32 * words.length && new Set(bits).size === bits.length
                    && texts('.example .text')[0] === example
                    && !/no entry|undefined|NaN|\\[object/.test(texts('main')[0]);
                if (!holds) wrong.push(location.hash);
            }});
        }}
        [families.has('vopd'), wrong]"
    ));
    assert_eq!(found, json!([true, []]));
}

#[test]
fn search_finds_by_mnemonic_family_target_and_opcode() {
    let mut browser = Browser::open(site(), "");
    for (fragment, expected) in [
        ("q=V_ADD_F32_E64", &["v_add_f32_e64", "v_add_f32_e64_dpp"][..]),
        ("q=sop2+gfx900+0x2", &["s_add_i32"]),
        ("q=gfx900+sdwa+mov", &["v_mov_b32_sdwa"]),
        ("q=s_mov_b32+s0,+s1", &["s_mov_b32"]),
        ("q=cndmask&in=gfx900&only=adopted", &["v_cndmask_b32_e64"]),
        ("of=exp&in=gfx1030", &["exp"]),
        ("q=s_waitcnt+gfx9+vop3", &[]),
    ] {
        browser.go(fragment);
        assert_eq!(browser.texts("#results a"), expected, "{fragment}");
    }
    assert_eq!(browser.text("#count"), "Nothing matches");
    browser.go("q=exp");
    assert_eq!(browser.texts("#results a")[0], "exp");

    browser.go("q=");
    let drawn = browser.texts("#results a").len();
    browser.eval("all('#results')[0].scrollTop = 1e6");
    browser.until(&format!("all('#results a').length > {drawn}"));
    browser.go("form=v_nop");
    assert_eq!(browser.text("#results [aria-selected]"), "v_nop");
    let first = browser.eval("all('#results a')[0].id");
    browser.eval("all('#results')[0].scrollTop = 0");
    browser.until(&format!("all('#results a')[0].id !== {first}"));
    assert!(browser.texts("#results a").is_sorted_by(|a, b| a < b));
}

#[test]
fn the_keyboard_reaches_a_form_whose_address_brings_it_back() {
    let mut browser = Browser::open(site(), "");
    let shows = |form: &str, generation: usize| {
        let target = Target::ALL[generation];
        format!("document.title === '{form} · {target} · wavelift atlas'")
    };
    browser.press("/ s _ x o r _ b");
    assert_eq!(browser.eval("location.hash"), "#q=s_xor_b");
    browser.press("ArrowDown Enter");
    browser.until(&shows("s_xor_b64", 0));
    browser.press("]");
    browser.until(&shows("s_xor_b64", 1));
    browser.press("k");
    browser.until(&shows("s_xor_b32", 1));
    browser.eval("history.back()");
    browser.until(&shows("s_xor_b64", 1));
    browser.reload();
    assert_eq!(browser.eval(&shows("s_xor_b64", 1)), true);

    for (fragment, message) in [
        ("form=v_add_f32", "v_add_f32_e32"),
        ("form=s_xor_b64&shape=9", "no such shape"),
        ("form=v_mov_b32_sdwa&target=gfx700", "gfx700 has no v_mov_b32_sdwa"),
        ("form=constructor", "No target has a form named constructor"),
        ("opcodes=vop9", "vop9"),
        ("diff=gfx900&to=%", "no target named %"),
    ] {
        browser.go(fragment);
        assert_has(&browser.text("main"), &["Not in this atlas", message]);
    }
}

#[test]
fn the_theme_follows_the_system_until_one_is_chosen() {
    let mut browser = Browser::open(site(), "");
    let is_dark = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128";
    for (scheme, condition) in [("light", format!("!({is_dark})")), ("dark", is_dark.into())] {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        browser.call("Emulation.setEmulatedMedia", features);
        browser.until(&condition);
    }
    browser.press("t");
    browser.reload();
    assert_eq!(browser.eval(is_dark), false);
}

#[test]
fn comparisons_and_verdicts_are_those_of_the_commands() {
    let mut browser = Browser::open(site(), "");
    let rows = browser.eval(
        "all('.targets tbody tr').map((row) => [...row.cells].map((it) => it.textContent.replace(',', '')))",
    );
    let rows: Vec<Vec<String>> = serde_json::from_value(rows).unwrap();
    assert_eq!(rows.len(), Target::ALL.len());
    for row in rows {
        let census = wavelift(site(), &format!("census --json --target {}", row[0]));
        let Ok(census) = serde_json::from_slice::<Value>(&census.stdout) else {
            assert_eq!(row[6], "unknown to the translator");
            continue;
        };
        let counts = ["total", "translated"].map(|key| census["forms"][key].to_string());
        assert_eq!([&row[3], &row[6]], counts.each_ref());
        // A form with a translated sibling is named by its text.
        let missing = census["instructions"]["missing"].as_object().unwrap();
        for (form, reason) in missing.iter().filter(|it| !it.0.contains(' ')).step_by(25) {
            browser.go(&format!("form={form}&target={}", row[0]));
            let expected = format!("✕ refused: {}", reason.as_str().unwrap());
            assert_eq!(browser.text(".translation"), expected, "{form}");
        }
    }

    for (from, to) in [("gfx900", "gfx1030"), ("gfx1200", "gfx803")] {
        browser.go(&format!("diff={from}&to={to}"));
        browser.eval("all('.more').forEach((it) => it.click())");
        let diff = report(site(), &format!("diff {from} {to}"));
        let list = |key: &str| diff[key].as_array().unwrap().iter();
        assert_eq!(json!(browser.texts(".added a")), diff["added"]);
        assert_eq!(json!(browser.texts(".removed a")), diff["removed"]);
        let renumbered = list("renumbered").map(|it| it["mnemonic"].clone());
        assert_eq!(json!(browser.texts(".renumbered a")), Value::from_iter(renumbered));
        let moved = list("moved").map(|it| it["mnemonics"].as_array().unwrap().len());
        assert_eq!(browser.texts(".moved tbody tr").len(), moved.len());
        assert_eq!(browser.texts(".moved a").len(), moved.sum::<usize>());
    }

    // From the manuals: S_ADD_I32 is opcode 2 of SOP2, and M0 is code 124 until RDNA 3.
    browser.go("opcodes=sop2&opcode=2");
    assert_eq!(browser.texts("tr.chosen td")[0], "s_add_i32");
    browser.go("codes=");
    assert!(browser.texts(".map tr").contains(&"124m0null".to_owned()));
}
