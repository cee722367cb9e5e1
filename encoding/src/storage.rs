//! Lists and strings that are either compiled in or read from a file.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A slice that a `static` can hold.
#[derive(Clone)]
pub enum List<T: 'static> {
    /// Compiled in.
    Static(&'static [T]),
    /// Read or solved at run time.
    Owned(Box<[T]>),
}

/// A string that a `static` can hold.
#[derive(Clone)]
pub enum Text {
    /// Compiled in.
    Static(&'static str),
    /// Read or solved at run time.
    Owned(Box<str>),
}

macro_rules! behave_as_target {
    ($name:ident $(<$item:ident>)?, $target:ty, $empty:expr) => {
        impl$(<$item>)? Deref for $name$(<$item>)? {
            type Target = $target;

            #[inline]
            fn deref(&self) -> &$target {
                match self {
                    Self::Static(borrowed) => borrowed,
                    Self::Owned(owned) => owned,
                }
            }
        }

        impl$(<$item>)? Default for $name$(<$item>)? {
            fn default() -> Self {
                Self::Static($empty)
            }
        }

        impl$(<$item: PartialEq>)? PartialEq for $name$(<$item>)? {
            fn eq(&self, other: &Self) -> bool {
                **self == **other
            }
        }

        impl$(<$item: Eq>)? Eq for $name$(<$item>)? {}

        impl$(<$item: Hash>)? Hash for $name$(<$item>)? {
            fn hash<H: Hasher>(&self, state: &mut H) {
                (**self).hash(state);
            }
        }

        impl$(<$item: Serialize>)? Serialize for $name$(<$item>)? {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                (**self).serialize(serializer)
            }
        }

        impl<'de $(, $item: Deserialize<'de>)?> Deserialize<'de> for $name$(<$item>)? {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Box::deserialize(deserializer).map(Self::Owned)
            }
        }
    };
}

behave_as_target!(List<T>, [T], &[]);
behave_as_target!(Text, str, "");

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        List::Owned(items.into_iter().collect())
    }
}

impl<T> From<Vec<T>> for List<T> {
    fn from(items: Vec<T>) -> Self {
        List::Owned(items.into())
    }
}

impl<'a, T> IntoIterator for &'a List<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Text::Owned(text.into())
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Text::Owned(text.into())
    }
}

/// Makes a struct with the field `list` and the function `new` stand in for that list.
macro_rules! behave_as_list {
    ($name:ident, $item:ty) => {
        impl std::ops::Deref for $name {
            type Target = [$item];

            #[inline]
            fn deref(&self) -> &[$item] {
                &self.list
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new(List::default())
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.list == other.list
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.list.fmt(f)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.list.serialize(serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                List::deserialize(from).map(Self::new)
            }
        }

        impl FromIterator<$item> for $name {
            fn from_iter<I: IntoIterator<Item = $item>>(items: I) -> Self {
                Self::new(items.into_iter().collect())
            }
        }

        impl From<Vec<$item>> for $name {
            fn from(items: Vec<$item>) -> Self {
                Self::new(items.into())
            }
        }

        impl<'a> IntoIterator for &'a $name {
            type Item = &'a $item;
            type IntoIter = std::slice::Iter<'a, $item>;

            fn into_iter(self) -> Self::IntoIter {
                self.iter()
            }
        }
    };
}

pub(crate) use behave_as_list;
