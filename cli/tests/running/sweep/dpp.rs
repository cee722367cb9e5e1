//! Random DPP and DPP8 controls, and the lane that each lane then reads.

use fastrand::Rng;

use super::form::{Crossing, Form};
use crate::support::Machine;

#[derive(Clone, Copy, PartialEq)]
pub enum Fetch {
    Lane(usize),
    Zero,
    /// The lane writes nothing.
    Off,
}

type Pattern = Box<dyn Fn(usize) -> Option<usize>>;

fn control(machine: Machine, rng: &mut Rng) -> (String, Pattern) {
    let (n, any) = (rng.usize(1..16), rng.usize(..16));
    let in_row = |text: String, place: Pattern| -> (String, Pattern) {
        (text, Box::new(move |lane| Some(lane / 16 * 16 + place(lane % 16).filter(|&p| p < 16)?)))
    };
    let is_gcn = machine.major() < 10;
    match rng.u8(..if is_gcn { 12 } else { 8 }) {
        0 => {
            let picks = [(); 4].map(|()| rng.usize(..4));
            (format!("quad_perm:{picks:?}"), Box::new(move |l| Some(l / 4 * 4 + picks[l % 4])))
        }
        1 => in_row(format!("row_shl:{n}"), Box::new(move |p| Some(p + n))),
        2 => in_row(format!("row_shr:{n}"), Box::new(move |p| p.checked_sub(n))),
        3 => in_row(format!("row_ror:{n}"), Box::new(move |p| Some((p + 16 - n) % 16))),
        4 => in_row("row_mirror".into(), Box::new(|p| Some(15 - p))),
        5 => in_row("row_half_mirror".into(), Box::new(|p| Some(p / 8 * 8 + 7 - p % 8))),
        6 if !is_gcn => in_row(format!("row_share:{any}"), Box::new(move |_| Some(any))),
        7 if !is_gcn => in_row(format!("row_xmask:{any}"), Box::new(move |p| Some(p ^ any))),
        6 => ("wave_shl:1".into(), Box::new(|l| (l < 63).then_some(l + 1))),
        7 => ("wave_shr:1".into(), Box::new(|l| l.checked_sub(1))),
        8 => ("wave_rol:1".into(), Box::new(|l| Some((l + 1) % 64))),
        9 => ("wave_ror:1".into(), Box::new(|l| Some((l + 63) % 64))),
        // Lanes that no broadcast reaches read their own value.
        10 => ("row_bcast:15".into(), Box::new(|l| Some(if l < 16 { l } else { l / 16 * 16 - 1 }))),
        _ => ("row_bcast:31".into(), Box::new(|l| Some(l.min(31)))),
    }
}

/// The modifiers' text, and where each lane gets its first source. Any form is allowed.
pub fn random(form: &Form, machine: Machine, exec: u64, rng: &mut Rng) -> (String, Vec<Fetch>) {
    let fetches_inactive = form.has("fi") && rng.bool();
    let fi = if fetches_inactive { " fi:1" } else { "" };
    let is_active = |lane: usize| exec >> lane & 1 == 1;
    let read = |from: Option<usize>, otherwise| {
        from.filter(|&from| fetches_inactive || is_active(from)).map_or(otherwise, Fetch::Lane)
    };
    let each = |fetch: &dyn Fn(usize) -> Fetch| {
        (0..machine.lanes).map(|l| if is_active(l) { fetch(l) } else { Fetch::Off }).collect()
    };
    match form.crossing {
        Some(Crossing::Dpp8) => {
            let picks = [(); 8].map(|()| rng.usize(..8));
            let fetch = |lane: usize| read(Some(lane / 8 * 8 + picks[lane % 8]), Fetch::Zero);
            (format!(" dpp8:{picks:?}{fi}"), each(&fetch))
        }
        Some(Crossing::Dpp) => {
            let (text, pattern) = control(machine, rng);
            let [rows, banks] =
                [(); 2].map(|()| if rng.bool() { 15 } else { rng.u8(..16) | rng.u8(..16) });
            let (bound, otherwise) =
                if rng.bool() { (" bound_ctrl:1", Fetch::Zero) } else { ("", Fetch::Off) };
            let fetch = |lane: usize| match rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 {
                1 => read(pattern(lane), otherwise),
                _ => Fetch::Off,
            };
            (format!(" {text} row_mask:{rows:#x} bank_mask:{banks:#x}{bound}{fi}"), each(&fetch))
        }
        None => (String::new(), each(&Fetch::Lane)),
    }
}
