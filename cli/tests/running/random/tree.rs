//! Source text that remembers how it was derived, so that it can be made smaller.

use std::fmt;

/// What a hole of the grammar was filled with.
#[derive(Clone)]
pub struct Node {
    /// The hole's letter. Any node may stand in for another of its kind.
    pub kind: char,
    /// The least text of that kind.
    pub least: &'static str,
    pub parts: Vec<Part>,
}

#[derive(Clone)]
pub enum Part {
    Text(String),
    Node(Node),
}

impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.parts.iter().try_for_each(|part| match part {
            Part::Text(text) => out.write_str(text),
            Part::Node(node) => node.fmt(out),
        })
    }
}

impl Node {
    fn children(&self) -> impl Iterator<Item = &Node> {
        self.parts.iter().filter_map(|part| if let Part::Node(it) = part { Some(it) } else { None })
    }

    /// The node at a place in preorder. `place` is counted down on the way.
    fn find(&mut self, place: &mut usize) -> Option<&mut Node> {
        if *place == 0 {
            return Some(self);
        }
        *place -= 1;
        self.parts.iter_mut().find_map(|part| match part {
            Part::Node(node) => node.find(place),
            Part::Text(_) => None,
        })
    }

    /// The topmost nodes of a kind below this one.
    fn nearest(&self, kind: char) -> Vec<Node> {
        let within = |it: &Node| if it.kind == kind { vec![it.clone()] } else { it.nearest(kind) };
        self.children().flat_map(within).collect()
    }

    fn replacements(&self) -> Vec<Node> {
        let least = Node { parts: vec![Part::Text(self.least.into())], ..*self };
        let all = [least].into_iter().chain(self.nearest(self.kind));
        all.filter(|it| it.to_string().len() < self.to_string().len()).collect()
    }

    /// Replaces nodes with less, from the top down, for as long as the text still `fails`.
    pub fn shrink(mut self, mut fails: impl FnMut(&str) -> bool) -> Node {
        loop {
            let (before, mut place) = (self.to_string(), 1);
            while let Some(node) = self.find(&mut place.clone()) {
                let mut smaller = node.replacements().into_iter().map(|replacement| {
                    let mut whole = self.clone();
                    *whole.find(&mut place.clone()).unwrap() = replacement;
                    whole
                });
                match smaller.find(|whole| fails(&whole.to_string())) {
                    Some(whole) => self = whole,
                    None => place += 1,
                }
            }
            if self.to_string() == before {
                return self;
            }
        }
    }
}
