//! Whether a call that fitted the old signatures fits the new ones.

use crate::{Argument, Call, Certainty, Change, Language, Parameter, Passing, Signature};

pub(crate) struct Fault {
    pub change: Change,
    pub certainty: Certainty,
    /// The line of the argument at fault, where it has its own.
    pub line: Option<u32>,
}

impl Fault {
    pub(crate) fn new(change: Change, certainty: Certainty) -> Self {
        Self {
            change,
            certainty,
            line: None,
        }
    }

    fn at(mut self, argument: &Argument) -> Self {
        self.line = argument.line;
        self
    }

    fn breaks(&self) -> Option<Certainty> {
        (!matches!(self.change, Change::Deprecated { .. })).then_some(self.certainty)
    }
}

/// The overloads of one release, and whether an instance fills their receiver.
#[derive(Clone, Copy)]
pub(crate) struct Overloads<'s> {
    pub signatures: &'s [Signature],
    pub bound: bool,
}

/// The faults of the pair of overloads that suits the call best.
///
/// A call that fitted no old overload was misread or already broken, so it has none.
pub(crate) fn faults(
    language: &dyn Language,
    call: &Call,
    old: Overloads<'_>,
    new: Overloads<'_>,
) -> Vec<Fault> {
    let fitted = old
        .signatures
        .iter()
        .map(|it| Binding::new(call, it, old.bound));
    let fitted = fitted.filter(|it| it.signature.lenient || it.misfits().is_empty());
    let fitted: Vec<_> = fitted.map(|it| (it.suited(language), it)).collect();
    let best = fitted.iter().filter_map(|(suited, _)| *suited).max();
    let meant = fitted.iter().filter(|it| best.is_some() && it.0 == best);
    let pairs = meant.flat_map(|(_, before)| {
        let after = new
            .signatures
            .iter()
            .map(|it| Binding::new(call, it, new.bound));
        after.map(move |after| compare(language, before, &after))
    });
    let harm = |faults: &Vec<Fault>| (faults.iter().filter_map(Fault::breaks).max(), faults.len());
    pairs.min_by_key(harm).unwrap_or_default()
}

/// The parameter that each argument of a call fills.
struct Binding<'a> {
    call: &'a Call,
    signature: &'a Signature,
    parameters: &'a [Parameter],
    /// One for each positional argument, then one for each keyword.
    filled: Vec<Option<&'a Parameter>>,
}

impl<'a> Binding<'a> {
    fn new(call: &'a Call, signature: &'a Signature, bound: bool) -> Self {
        let parameters = match signature.parameters.split_first() {
            Some((first, rest)) if bound && first.passing == Passing::Receiver => rest,
            _ => &signature.parameters,
        };
        let rest = |passing| parameters.iter().find(|it| it.passing == passing);
        let mut positions = positional(parameters);
        let by_position = (call.positional.iter())
            .map(|_| positions.next().or_else(|| rest(Passing::OtherPositions)));
        let by_keyword = call.keywords.iter().map(|(keyword, _)| {
            let takes = |it: &&Parameter| {
                it.name == *keyword && matches!(it.passing, Passing::Keyword | Passing::Either)
            };
            parameters
                .iter()
                .find(takes)
                .or_else(|| rest(Passing::OtherKeywords))
        });
        let filled = by_position.chain(by_keyword).collect();
        Self {
            call,
            signature,
            parameters,
            filled,
        }
    }

    fn arguments(&self) -> impl Iterator<Item = (Option<&'a String>, &'a Argument)> + use<'a> {
        let keywords = self.call.keywords.iter().map(|(name, it)| (Some(name), it));
        self.call
            .positional
            .iter()
            .map(|it| (None, it))
            .chain(keywords)
    }

    /// How many arguments surely suit their parameters, or `None` if one cannot.
    fn suited(&self, language: &dyn Language) -> Option<usize> {
        let pairs = self.arguments().zip(&self.filled);
        let typed =
            pairs.filter_map(|((_, argument), to)| Some((to.as_ref()?.ty.as_ref()?, argument)));
        let fits = typed.map(|(ty, argument)| language.suits(ty, argument));
        fits.map(|it| Some(usize::from(it? == Certainty::Certain)))
            .sum()
    }

    fn left_out(&self) -> impl Iterator<Item = &'a Parameter> {
        self.parameters.iter().filter(|&parameter| {
            let is_filled = self
                .filled
                .iter()
                .flatten()
                .any(|it| std::ptr::eq(*it, parameter));
            !is_filled && !is_rest(parameter) && !self.call.spread
        })
    }

    fn named(&self, name: &str) -> Option<&'a Parameter> {
        self.parameters.iter().find(|it| it.name == name)
    }

    fn misfits(&self) -> Vec<Fault> {
        let certainty = Certainty::sure_if(!self.signature.lenient);
        let unplaced = self
            .arguments()
            .zip(&self.filled)
            .filter(|(_, to)| to.is_none());
        let most = positional(self.parameters).count();
        let surplus = unplaced.map(|((keyword, argument), _)| match keyword.cloned() {
            Some(keyword) => Fault::new(Change::KeywordRemoved { keyword }, certainty).at(argument),
            None => Fault::new(Change::FewerArguments { most }, certainty),
        });
        let missing = self.left_out().filter(|it| !it.optional).map(|it| {
            let (parameter, old_default) = (it.name.clone(), None);
            Fault::new(
                Change::NeedsArgument {
                    parameter,
                    old_default,
                },
                certainty,
            )
        });
        surplus.chain(missing).collect()
    }
}

fn positional(parameters: &[Parameter]) -> impl Iterator<Item = &Parameter> {
    let by_position = |it| matches!(it, Passing::Position | Passing::Either | Passing::Receiver);
    parameters.iter().filter(move |it| by_position(it.passing))
}

fn is_rest(parameter: &Parameter) -> bool {
    matches!(
        parameter.passing,
        Passing::OtherPositions | Passing::OtherKeywords
    )
}

fn compare(language: &dyn Language, old: &Binding<'_>, new: &Binding<'_>) -> Vec<Fault> {
    let mut faults = new.misfits();
    let known = old.misfits();
    faults.retain(|fault| known.iter().all(|it| it.change != fault.change));
    for fault in &mut faults {
        if let Change::NeedsArgument {
            parameter,
            old_default,
        } = &mut fault.change
        {
            *old_default = old.named(parameter).and_then(|it| it.default.clone());
        }
    }
    for ((keyword, argument), pair) in new.arguments().zip(old.filled.iter().zip(&new.filled)) {
        let (&Some(before), &Some(after)) = pair else {
            continue;
        };
        let swapped = before.name != after.name
            && new.named(&before.name).is_some()
            && old.named(&after.name).is_some();
        let fault = if swapped && !is_rest(before) && !is_rest(after) {
            let parameter = before.name.clone();
            Some(Fault::new(
                Change::Reordered { parameter },
                Certainty::Doubtful,
            ))
        } else {
            let name = keyword.unwrap_or(&after.name);
            argument_fault(language, name, argument, before, after)
        };
        faults.extend(fault.map(|it| it.at(argument)));
    }
    for after in new.left_out() {
        if let Some(before) = old.named(&after.name)
            && let (Some(old), Some(new)) = (before.default.clone(), after.default.clone())
            && old != new
        {
            let parameter = after.name.clone();
            faults.push(Fault::new(
                Change::Default {
                    parameter,
                    old,
                    new,
                },
                Certainty::Doubtful,
            ));
        }
    }
    if let (Some(before), Some(after)) = (&old.signature.result, &new.signature.result)
        && before != after
        && let Some(certainty) = language.result_retyped(before, after, new.call)
    {
        let (old, new) = (before.clone(), after.clone());
        faults.push(Fault::new(Change::ResultRetyped { old, new }, certainty));
    }
    if let (None, Some(note)) = (&old.signature.deprecated, new.signature.deprecated.clone()) {
        let change = Change::Deprecated {
            parameter: None,
            note,
        };
        faults.push(Fault::new(change, Certainty::Certain));
    }
    faults
}

fn argument_fault(
    language: &dyn Language,
    name: &str,
    argument: &Argument,
    before: &Parameter,
    after: &Parameter,
) -> Option<Fault> {
    let parameter = name.to_owned();
    if let (None, Some(message)) = (&before.throws, after.throws.clone()) {
        let change = Change::KeywordThrows {
            keyword: parameter,
            message,
        };
        return Some(Fault::new(change, Certainty::Certain));
    }
    if let (Some(old), Some(new)) = (&before.ty, &after.ty)
        && old != new
        && let Some(certainty) = language.retyped(old, new, argument)
    {
        let (old, new) = (old.clone(), new.clone());
        return Some(Fault::new(
            Change::Retyped {
                parameter,
                old,
                new,
            },
            certainty,
        ));
    }
    let note = after
        .deprecated
        .clone()
        .filter(|_| before.deprecated.is_none())?;
    let parameter = Some(parameter);
    Some(Fault::new(
        Change::Deprecated { parameter, note },
        Certainty::Certain,
    ))
}
