//! The expressions of GitHub's workflows, as far as their values can be known without a run.

use std::collections::BTreeMap;

use regex::regex;

/// Values by dotted name, such as `matrix.os`.
#[derive(Clone, Debug, Default)]
pub(super) struct Context(pub(super) BTreeMap<String, String>);

/// `None` is a value that only a run would know. Booleans and null are their text.
type Value = Option<String>;

fn truth(value: &Value) -> Option<bool> {
    value.as_deref().map(|it| !matches!(it, "" | "false" | "0"))
}

impl Context {
    /// A pull request on Linux, in which nothing has failed yet.
    pub(super) fn of_pull_request() -> Self {
        let known = [
            ("github.event_name", "pull_request"),
            ("github.event.pull_request.draft", "false"),
            ("github.workspace", "."),
            ("runner.os", "Linux"),
        ];
        Self(
            known
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
        )
    }

    /// Whether an `if` holds.
    pub(super) fn holds(&self, condition: &str) -> Option<bool> {
        let condition = condition.trim();
        let inner = condition
            .strip_prefix("${{")
            .and_then(|it| it.strip_suffix("}}"));
        truth(&self.evaluate(inner.unwrap_or(condition)))
    }

    /// The text with each `${{ … }}` filled in. The error is the first that cannot be.
    pub(super) fn fill(&self, text: &str) -> Result<String, String> {
        let mut unknown = None;
        let filled = regex!(r"(?s)\$\{\{(.*?)\}\}").replace_all(text, |found: &regex::Captures| {
            self.evaluate(&found[1]).unwrap_or_else(|| {
                unknown.get_or_insert(found[1].trim().to_owned());
                String::new()
            })
        });
        unknown.map_or(Ok(filled.into_owned()), Err)
    }

    fn evaluate(&self, expression: &str) -> Value {
        const MAX_TOKENS: usize = 256;
        let token = regex!(r"'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!]=|\S");
        let tokens: Vec<_> = token.find_iter(expression).map(|it| it.as_str()).collect();
        let mut parser = Parser {
            context: self,
            rest: Some(&tokens[..]).filter(|it| it.len() <= MAX_TOKENS)?,
        };
        let value = parser.either();
        value.filter(|_| parser.rest.is_empty())
    }
}

struct Parser<'a> {
    context: &'a Context,
    rest: &'a [&'a str],
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        let is_next = self.rest.first() == Some(&token);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn either(&mut self) -> Value {
        let mut left = self.both();
        while self.take("||") {
            let right = self.both();
            left = match truth(&left) {
                Some(true) => left,
                Some(false) => right,
                None => right.filter(|it| it == "true"),
            };
        }
        left
    }

    fn both(&mut self) -> Value {
        let mut left = self.comparison();
        while self.take("&&") {
            let right = self.comparison();
            left = match truth(&left) {
                Some(true) => right,
                Some(false) => left,
                None => right.filter(|it| it == "false"),
            };
        }
        left
    }

    fn comparison(&mut self) -> Value {
        let left = self.operand();
        let wants_equal = self.take("==");
        if !wants_equal && !self.take("!=") {
            return left;
        }
        let (right, left) = (self.operand()?, left?);
        let is_nothing = |it: &str| matches!(it, "" | "false");
        let is_equal =
            left.eq_ignore_ascii_case(&right) || (is_nothing(&left) && is_nothing(&right));
        Some((is_equal == wants_equal).to_string())
    }

    fn operand(&mut self) -> Value {
        if self.take("!") {
            return truth(&self.operand()).map(|it| (!it).to_string());
        }
        if self.take("(") {
            let inner = self.either();
            let is_closed = self.take(")");
            return inner.filter(|_| is_closed);
        }
        let (&word, rest) = self.rest.split_first()?;
        self.rest = rest;
        if self.take("(") {
            return self.call(word);
        }
        match word.strip_prefix('\'') {
            Some(text) => Some(text.strip_suffix('\'')?.replace("''", "'")),
            None if regex!(r"\A(true|false|[\d.]+)\z").is_match(word) => Some(word.to_owned()),
            // A key that this combination lacks is null.
            None => self.context.0.get(word).cloned().or_else(|| {
                let is_whole = !self.context.0.contains_key("matrix.*");
                (word == "null" || (is_whole && word.starts_with("matrix."))).then(String::new)
            }),
        }
    }

    fn call(&mut self, function: &str) -> Value {
        let mut arguments = Vec::new();
        while !self.take(")") && !self.rest.is_empty() {
            arguments.push(self.either().map(|it| it.to_lowercase()));
            self.take(",");
        }
        let holds = match (&*function.to_lowercase(), &arguments[..]) {
            ("always" | "success", []) => true,
            ("failure" | "cancelled", []) => false,
            ("contains", [Some(text), Some(part)]) => text.contains(part),
            ("startswith", [Some(text), Some(part)]) => text.starts_with(part),
            ("endswith", [Some(text), Some(part)]) => text.ends_with(part),
            _ => return None,
        };
        Some(holds.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_is_true_false_or_unknown() {
        let mut context = Context::of_pull_request();
        context.0.insert("matrix.os".into(), "Ubuntu-24.04".into());
        for (condition, expected) in [
            ("${{ !cancelled() }}", Some(true)),
            (
                "startsWith(matrix.os, 'ubuntu') && !matrix.experimental",
                Some(true),
            ),
            ("(runner.os != 'linux' || failure()) && env.X", Some(false)),
            (
                "github.actor == 'x' && github.event_name == 'push'",
                Some(false),
            ),
            (
                "github.actor == 'x' || github.event_name != 'push'",
                Some(true),
            ),
            ("steps.cache.outputs.hit != 'true'", None),
            ("true ) (", None),
        ] {
            assert_eq!(context.holds(condition), expected, "{condition}");
        }
    }
}
