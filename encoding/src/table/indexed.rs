//! The lists that decoding searches, each with an index that says where to start. The indices are
//! worked out from the lists, at compile time for built-in tables, and are never stored.

use super::{Family, Form, List, Meaning, Source};
use crate::File;
use crate::storage::behave_as_list;

/// An index has an entry for each value of a byte.
const KEYS: usize = 256;

macro_rules! indexed {
    ($(#[$doc:meta])* $name:ident of $item:ident by $index:ident) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name {
            list: List<$item>,
            index: $index,
        }

        behave_as_list!($name, $item);

        impl $name {
            /// A list that is compiled in.
            pub const fn fixed(list: &'static [$item]) -> $name {
                $name { index: $index::of(list), list: List::Static(list) }
            }

            fn new(list: List<$item>) -> $name {
                $name { index: $index::of(&list), list }
            }
        }
    };
}

indexed! {
    /// A processor's families.
    Families of Family by ByPrefix
}

indexed! {
    /// A family's forms.
    Forms of Form by ByOpcode
}

indexed! {
    /// The runs of the shared source numbering.
    Sources of Source by ByCode
}

impl Eq for Forms {}

/// Any byte of a word would give the right answers. Prefixes tend to be in the last.
#[inline]
const fn prefix_key(word: u32) -> u8 {
    word.to_be_bytes()[0]
}

/// For each key, how many families at the head of the list it rules out.
#[derive(Clone)]
struct ByPrefix([u8; KEYS]);

impl ByPrefix {
    const fn of(families: &[Family]) -> ByPrefix {
        let (mut skipped, mut key) = ([0; KEYS], 0);
        while key < KEYS {
            while (skipped[key] as usize) < families.len() && skipped[key] < u8::MAX {
                let Family { mask, bits, .. } = &families[skipped[key] as usize];
                if (key as u8 ^ prefix_key(bits.0[0])) & prefix_key(mask.0[0]) == 0 {
                    break;
                }
                skipped[key] += 1;
            }
            key += 1;
        }
        ByPrefix(skipped)
    }
}

impl Families {
    /// In order and with their indices, the families whose prefix `first_word` does not rule out.
    #[inline]
    pub(crate) fn matching(&self, first_word: u32) -> impl Iterator<Item = (usize, &Family)> {
        let first = usize::from(self.index.0[usize::from(prefix_key(first_word))]);
        let rest = (first..).zip(&self[first..]);
        rest.filter(move |(_, family)| first_word & family.mask.0[0] == family.bits.0[0])
    }
}

/// For each opcode without its `shift` lowest bits, how many forms come before it.
#[derive(Clone)]
struct ByOpcode {
    shift: u32,
    skipped: [u16; KEYS],
}

impl ByOpcode {
    const fn of(forms: &[Form]) -> ByOpcode {
        let greatest = if let [.., last] = forms { last.opcode } else { 0 };
        let shift = (u32::BITS - greatest.leading_zeros()).saturating_sub(KEYS.ilog2());
        let (mut skipped, mut key, mut at) = ([0; KEYS], 0, 0);
        while key < KEYS {
            while at < forms.len() && forms[at].opcode >> shift < key as u32 {
                at += 1;
            }
            skipped[key] = at as u16;
            key += 1;
        }
        ByOpcode { shift, skipped }
    }
}

impl Forms {
    /// In order and with their indices, the forms that have this opcode.
    #[inline]
    pub(crate) fn with_opcode(&self, opcode: u32) -> impl Iterator<Item = (usize, &Form)> {
        let skipped = self.index.skipped.get((opcode >> self.index.shift) as usize);
        let first = skipped.map_or(self.len(), |&count| count.into());
        let near = (first..).zip(&self[first..]).take_while(move |(_, it)| it.opcode <= opcode);
        near.filter(move |(_, form)| form.opcode == opcode)
    }
}

#[derive(Clone)]
struct ByCode {
    /// For each low code, how many runs end before it.
    skipped: [u8; KEYS],
    /// The first code and the length of each register file, by [`file_key`].
    files: [Option<(u16, u16)>; 3],
    /// How many runs come before the first float.
    before_floats: usize,
}

/// Accumulators share the vector registers' codes.
#[inline]
const fn file_key(file: File) -> usize {
    match file {
        File::Vector | File::Accumulator => 0,
        File::Scalar => 1,
        File::Trap => 2,
    }
}

impl ByCode {
    const fn of(runs: &[Source]) -> ByCode {
        let (mut index, mut at) =
            (ByCode { skipped: [0; KEYS], files: [None; 3], before_floats: 0 }, 0);
        while at < runs.len() {
            let Source { code, length, ref meaning } = runs[at];
            if let Meaning::Registers { file } = *meaning
                && !matches!(file, File::Accumulator)
            {
                index.files[file_key(file)] = Some((code, length));
            }
            if index.before_floats == at && !matches!(meaning, Meaning::Float { .. }) {
                index.before_floats += 1;
            }
            let mut later = code as usize + length as usize;
            while later < KEYS {
                index.skipped[later] = index.skipped[later].saturating_add(1);
                later += 1;
            }
            at += 1;
        }
        index
    }
}

impl Sources {
    /// The run that holds `code`.
    #[inline]
    pub(crate) fn holding(&self, code: u32) -> Option<&Source> {
        let first = usize::from(self.index.skipped[(code as usize).min(KEYS - 1)]);
        let mut started = self[first..].iter().take_while(|run| u32::from(run.code) <= code);
        started.find(|run| code - u32::from(run.code) < run.length.into())
    }

    /// The runs from the first inline float on.
    #[inline]
    pub(crate) fn floats_and_later(&self) -> &[Source] {
        &self[self.index.before_floats..]
    }

    /// The first code of a register file, and how many registers it has.
    #[inline]
    pub(crate) fn file(&self, file: File) -> Option<(u16, u16)> {
        self.index.files[file_key(file)]
    }
}
