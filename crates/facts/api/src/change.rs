use crate::{Found, Path, Place};

/// What happened to a symbol, as far as one use of it is concerned.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// `doubt` says why it may still exist.
    Removed {
        doubt: Option<String>,
    },
    /// It is gone from here, and the same name or the same body is at `to`.
    Moved {
        to: Path,
    },
    /// It is a stub that throws this message.
    Throws {
        message: String,
    },
    /// It exists only with a feature that is off.
    Gated {
        feature: String,
    },
    /// `require` no longer loads it as it did.
    EsModuleOnly,
    NotCallable,
    /// `old_default` is what the old release used in its place.
    NeedsArgument {
        parameter: String,
        old_default: Option<String>,
    },
    /// It takes no more than this many positional arguments.
    FewerArguments {
        most: usize,
    },
    KeywordRemoved {
        keyword: String,
    },
    KeywordThrows {
        keyword: String,
        message: String,
    },
    /// Another parameter is now at the position that this one had.
    Reordered {
        parameter: String,
    },
    Retyped {
        parameter: String,
        old: String,
        new: String,
    },
    ResultRetyped {
        old: String,
        new: String,
    },
    /// The call leaves out a parameter whose default changed.
    Default {
        parameter: String,
        old: String,
        new: String,
    },
    /// What implements it must now define this member.
    NeedsMember {
        member: String,
    },
    /// An exhaustive `match` on it must now name this variant.
    NeedsArm {
        variant: String,
    },
    /// The symbol, or else one parameter of it, with the package's own note.
    Deprecated {
        parameter: Option<String>,
        note: String,
    },
}

impl Change {
    /// Completes a sentence that begins with the symbol. `spell` writes a path.
    pub fn describe(&self, spell: impl Fn(&Path) -> String) -> String {
        let noted = |what: String, note: &str| match note.trim().trim_end_matches('.') {
            "" => what,
            note => format!("{what}: {note}"),
        };
        match self {
            Self::Removed { doubt: None } => "was removed".into(),
            Self::Removed { doubt: Some(doubt) } => format!("seems to be removed, though {doubt}"),
            Self::Moved { to } => format!("is gone from there; see `{}`", spell(to)),
            Self::Throws { message } => noted("now only throws".into(), message),
            Self::Gated { feature } => format!("now needs the feature `{feature}`"),
            Self::EsModuleOnly => "is now only an ES module, and is loaded with `require`".into(),
            Self::NotCallable => "can no longer be called".into(),
            Self::NeedsArgument {
                parameter,
                old_default,
            } => {
                let was = old_default
                    .as_ref()
                    .map(|it| format!(", which was `{it}` by default"));
                format!("now requires `{parameter}`{}", was.unwrap_or_default())
            }
            Self::FewerArguments { most } => {
                let most = bumpgate_core::counted(*most, "positional argument");
                format!("now takes at most {most}")
            }
            Self::KeywordRemoved { keyword } => format!("no longer takes `{keyword}`"),
            Self::KeywordThrows { keyword, message } => {
                noted(format!("now throws when given `{keyword}`"), message)
            }
            Self::Reordered { parameter } => format!("takes `{parameter}` at another position"),
            Self::Retyped {
                parameter,
                old,
                new,
            } => {
                format!("now takes `{new}` for `{parameter}`, not `{old}`")
            }
            Self::ResultRetyped { old, new } => format!("now returns `{new}`, not `{old}`"),
            Self::Default {
                parameter,
                old,
                new,
            } => {
                format!("changed the default of `{parameter}` from `{old}` to `{new}`")
            }
            Self::NeedsMember { member } => format!("now requires an implementation of `{member}`"),
            Self::NeedsArm { variant } => {
                format!("has a new variant `{variant}`, which this `match` leaves out")
            }
            Self::Deprecated {
                parameter: None,
                note,
            } => noted("is deprecated".into(), note),
            Self::Deprecated {
                parameter: Some(parameter),
                note,
            } => noted(format!("deprecates `{parameter}`"), note),
        }
    }
}

/// How one release declares a symbol.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Declaration {
    pub text: String,
    pub place: Option<Place>,
}

impl Declaration {
    pub(crate) fn of(found: Found<'_>) -> Self {
        let is_value = found.instance && !found.named.declaration.is_empty();
        let symbol = if is_value { found.named } else { found.symbol };
        Self {
            text: symbol.declaration.clone(),
            place: symbol.place.clone(),
        }
    }
}
