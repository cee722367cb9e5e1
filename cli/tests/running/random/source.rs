//! Derives a kernel from the [grammar](super::grammar).

use fastrand::Rng;

use super::grammar::{Feature, Need, OPTIONAL, POINTERS, Rule, STATEMENTS, expressions};
use super::tree::{Node, Part};

const FUNCTIONS: usize = 3;
#[rustfmt::skip]
const NOTABLE: [u32; 12] =
    [0, 1, 2, 31, 64, 65, 255, 0xffff, 0x3f80_0000, 0x7fff_ffff, 0x8000_0000, u32::MAX];

/// What surrounds a hole.
#[derive(Clone, Default)]
struct Place {
    /// `None` in the kernel.
    function: Option<usize>,
    counters: Vec<usize>,
    statements_deep: usize,
    expressions_deep: usize,
    is_in_loop: bool,
    is_reading: bool,
    is_together: bool,
    is_ending: bool,
}

impl Place {
    fn meets(&self, need: Need) -> bool {
        match need {
            Need::Nothing => true,
            Need::Kernel => self.function.is_none(),
            Need::Function => self.function.is_some(),
            // Calls in nested loops would multiply the work.
            Need::Callee => self.function.is_none_or(|it| it > 0 && self.counters.len() < 2),
            Need::Loop => self.is_in_loop,
            Need::Writing => self.function.is_none() && !self.is_reading,
            Need::Reading => self.is_reading,
            Need::Together => self.is_together,
            Need::Ending => self.is_ending,
        }
    }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    features: Vec<Feature>,
    uses: usize,
    /// Statements that may still be chosen freely.
    left: usize,
}

/// A kernel named `test` of about `size` statements, after the functions that it calls. A
/// plain one does without what most often takes the exact mapping.
pub fn kernel(rng: &mut Rng, size: usize, is_plain: bool, has_strides: bool) -> Node {
    let chance = rng.u8(2..7);
    let mut features = vec![Feature::Core];
    for feature in OPTIONAL {
        if rng.u8(..10) < if feature == Feature::Loops { 8 } else { chance } {
            features.push(feature);
        }
    }
    features.extend(has_strides.then_some(Feature::Strides));
    if is_plain {
        use Feature::{Atomics, Calls, Global, Gotos, Lds, Pointers};
        features.retain(|it| ![Atomics, Calls, Global, Gotos, Lds, Pointers].contains(it));
    }
    let has = |feature| features.contains(&feature);
    let (has_calls, has_pointers, has_lds) =
        (has(Feature::Calls), has(Feature::Pointers), has(Feature::Lds));
    let (array, array_digest) = match has(Feature::Arrays) || has_calls || has_pointers {
        true => ("ARRAY;\n", "ARRAY_DIGEST;\n"),
        false => ("", ""),
    };
    let mut writer = Writer { rng, features, uses: 0, left: 0 };
    // The shrinker may drop any piece: if another needs it, the result does not compile.
    let piece = |parts| Part::Node(Node { kind: ' ', least: "", parts });
    let text = |text: &str| piece(vec![Part::Text(text.into())]);

    let mut parts = Vec::new();
    for number in 0..if has_calls { FUNCTIONS } else { 0 } {
        let place = Place { function: Some(number), ..Place::default() };
        let result = match number > 0 && writer.rng.bool() {
            true => "$F(DIGEST, $w, mine, in, t, s)",
            false => "DIGEST",
        };
        let start =
            format!("APART uint f{number}(PARAMETERS) {{\nVARIABLES(first, fold(second));\n");
        // Without an array, the last call can be a tail call.
        let kept = writer.features.clone();
        let is_bare = writer.rng.bool();
        if is_bare {
            let needy = [Feature::Arrays, Feature::Calls, Feature::Pointers];
            writer.features.retain(|it| !needy.contains(it));
        }
        let (array, array_digest) = if is_bare { ("", "") } else { (array, array_digest) };
        writer.left = size / 4;
        let body = format!("{start}{array}$B{array_digest}return {result};\n}}\n");
        parts.push(piece(writer.fill(&body, &place)));
        writer.features = kept;
    }
    if has_calls && has_pointers {
        parts.push(text("constant Function functions[3] = {f2, f0, f1};\n"));
    }

    parts.extend([Part::Text("TEST {\nSTART;\n".into()), text(array)]);
    parts.extend(has_lds.then(|| text("LDS;\n")));
    for (share, is_ending) in [(size * 2 / 3, false), (size / 3, true)] {
        let place = Place { is_together: !is_ending, is_ending, ..Place::default() };
        writer.left = share;
        while writer.left > 0 {
            parts.push(Part::Node(writer.statement(&place)));
        }
    }
    parts.extend(has_lds.then(|| text("LDS_DIGEST;\n")));
    parts.extend([text(array_digest), text("own[0] += DIGEST;\n"), text("own[1] += a;\n")]);
    parts.push(Part::Text("}\n".into()));
    Node { kind: 'K', least: "", parts }
}

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn template(&mut self, rules: &[Rule], place: &Place) -> &'static str {
        let fits = |(features, need, _): &&Rule| {
            features.iter().all(|it| self.features.contains(it)) && place.meets(*need)
        };
        let fitting: Vec<_> = rules.iter().filter(fits).map(|rule| rule.2).collect();
        let templates = self.pick(&fitting);
        self.pick(templates)
    }

    fn statement(&mut self, place: &Place) -> Node {
        let is_free = self.left > 0 && place.statements_deep < 4;
        self.left = self.left.saturating_sub(1);
        let template = self.template(if is_free { STATEMENTS } else { &STATEMENTS[..1] }, place);
        Node { kind: 'B', least: "", parts: self.fill(&format!("{template}\n"), place) }
    }

    fn block(&mut self, hole: char, number: usize, place: &Place) -> Node {
        let mut place = Place { statements_deep: place.statements_deep + 1, ..place.clone() };
        place.is_together = "TU".contains(hole);
        place.is_reading |= hole == 'R';
        place.is_in_loop |= hole == 'L';
        place.counters.extend("LU".contains(hole).then_some(number));
        let count = self.rng.usize(1..4);
        let parts = (0..count).map(|_| Part::Node(self.statement(&place))).collect();
        Node { kind: 'B', least: "", parts }
    }

    fn expression(&mut self, kind: char, place: &Place) -> Node {
        let is_leaf = self.rng.usize(..4) < place.expressions_deep + 1;
        let (least, leaves, rules) = match kind {
            'P' => ("(uint *)array", POINTERS[0].2, POINTERS),
            _ => expressions(kind),
        };
        let template = if is_leaf { self.pick(leaves) } else { self.template(rules, place) };
        let place = Place { expressions_deep: place.expressions_deep + 1, ..place.clone() };
        Node { kind, least, parts: self.fill(template, &place) }
    }

    fn fill(&mut self, template: &str, place: &Place) -> Vec<Part> {
        self.uses += usize::from(template.contains('@'));
        let number = self.uses;
        let template = template.replace('@', &number.to_string());
        let mut pieces = template.split('$');
        let mut parts = vec![Part::Text(pieces.next().unwrap().into())];
        for piece in pieces {
            let hole = piece.chars().next().unwrap();
            parts.push(match hole {
                'v' => Part::Text(self.pick(&["a", "b", "c", "d"]).into()),
                'n' => Part::Text(format!("{}u", self.rng.u8(..8))),
                'k' if self.rng.bool() => Part::Text(format!("{}u", self.pick(&NOTABLE))),
                'k' => Part::Text(format!("{:#x}u", self.rng.u32(..))),
                'i' if place.counters.is_empty() => Part::Text("b".into()),
                'i' => Part::Text(format!("i{}", self.pick(&place.counters))),
                'F' => Part::Text(format!(
                    "f{}",
                    self.rng.usize(..place.function.unwrap_or(FUNCTIONS))
                )),
                'B' | 'L' | 'T' | 'U' | 'R' => Part::Node(self.block(hole, number, place)),
                _ => Part::Node(self.expression(hole, place)),
            });
            parts.push(Part::Text(piece[1..].into()));
        }
        parts
    }
}
