use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Lit};

use super::Lowering;
use crate::model::{Id, Node};

impl Lowering {
    fn path(&mut self, path: &syn::Path) -> Id {
        let mut id = None;
        for segment in &path.segments {
            let name = segment.ident.to_string();
            id = Some(match id {
                Some(prefix) => self.b.member(prefix, &name),
                None if path.segments.len() == 1 => self.b.name(&name),
                None => {
                    self.locate(segment.ident.span());
                    let module = self.b.import(&name);
                    if name == "self" {
                        module
                    } else {
                        self.b.name(&name)
                    }
                }
            });
        }
        id.unwrap_or(Id::UNKNOWN)
    }

    fn literal(&mut self, literal: &Lit) -> Id {
        match literal {
            Lit::Str(it) => {
                self.locate(it.span());
                self.b.literal(&it.value(), &it.token().to_string())
            }
            Lit::ByteStr(it) => {
                self.locate(it.span());
                let text: String = it.value().into_iter().map(char::from).collect();
                self.b.literal(&text, &it.token().to_string())
            }
            Lit::Char(it) => self.b.text(&it.value().to_string()),
            Lit::Int(it) => self.b.number(it.base10_parse::<i32>().ok()),
            _ => Id::UNKNOWN,
        }
    }

    pub(super) fn values<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expr>,
    ) -> Vec<Id> {
        expressions.into_iter().map(|it| self.value(it)).collect()
    }

    pub(super) fn value(&mut self, expression: &Expr) -> Id {
        match expression {
            Expr::Lit(it) => self.literal(&it.lit),
            Expr::Path(it) => self.path(&it.path),
            Expr::Macro(it) => self.macro_call(&it.mac),
            Expr::Call(it) => {
                let (callee, arguments) = (self.value(&it.func), self.values(&it.args));
                self.locate(it.paren_token.span.open());
                self.b.call(callee, &arguments)
            }
            Expr::MethodCall(it) => {
                let (receiver, arguments) = (self.value(&it.receiver), self.values(&it.args));
                self.locate(it.method.span());
                self.b.method(receiver, &it.method.to_string(), &arguments)
            }
            Expr::Field(it) => match (self.value(&it.base), &it.member) {
                (base, syn::Member::Named(name)) => self.b.member(base, &name.to_string()),
                (base, syn::Member::Unnamed(_)) => self.b.node(Node::Element(base)),
            },
            Expr::Index(it) => {
                let node = Node::Index(self.value(&it.expr), self.value(&it.index));
                self.b.node(node)
            }
            Expr::Await(syn::ExprAwait { base: expr, .. })
            | Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => self.value(expr),
            Expr::Async(syn::ExprAsync { block, .. })
            | Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.block(block),
            Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                let ids = self.values(elems);
                self.b.group(Node::List, &ids)
            }
            Expr::Struct(it) => {
                let lower = |field: &syn::FieldValue| match (self.value(&field.expr), &field.member)
                {
                    (value, syn::Member::Named(name)) => self.b.field(&name.to_string(), value),
                    (value, syn::Member::Unnamed(_)) => value,
                };
                let mut ids: Vec<_> = it.fields.iter().map(lower).collect();
                ids.extend(self.values(it.rest.as_deref()));
                self.b.group(Node::Record, &ids)
            }
            Expr::Binary(it) => {
                let ids = self.values([&*it.left, &*it.right]);
                match it.op {
                    BinOp::Add(_) => self.b.group(Node::Concat, &ids),
                    BinOp::AddAssign(_) => self.b.method(ids[0], "push", &ids[1..]),
                    BinOp::BitXor(_) => self.b.node(Node::Xor(ids[0], ids[1])),
                    _ => self.b.discard(&ids),
                }
            }
            Expr::Assign(it) => {
                let node = Node::Assign(self.value(&it.left), self.value(&it.right));
                self.b.node(node)
            }
            Expr::Return(it) => {
                let value = self.values(it.expr.as_deref()).pop();
                self.b.node(Node::Return(value.unwrap_or(Id::UNKNOWN)))
            }
            Expr::Closure(it) => {
                self.b.open_function();
                it.inputs.iter().for_each(|input| self.parameter(input));
                let result = self.value(&it.body);
                self.b.give_back(result);
                self.b.close_function(None)
            }
            other => self.control(other),
        }
    }

    fn control(&mut self, expression: &Expr) -> Id {
        let mut results = Vec::new();
        match expression {
            Expr::Let(it) => {
                let value = self.value(&it.expr);
                self.bind(&it.pat, value);
            }
            Expr::ForLoop(it) => {
                let collection = self.value(&it.expr);
                let element = self.b.node(Node::Element(collection));
                self.bind(&it.pat, element);
                self.visit_block(&it.body);
            }
            Expr::If(it) => {
                self.visit_expr(&it.cond);
                results.push(self.block(&it.then_branch));
                results.extend(it.else_branch.iter().map(|(_, it)| self.value(it)));
            }
            Expr::Match(it) => {
                let subject = self.value(&it.expr);
                let subject = self.b.hold(subject);
                for arm in &it.arms {
                    self.b.open_block();
                    self.bind(&arm.pat, subject);
                    results.push(self.value(&arm.body));
                    self.b.close_block();
                }
            }
            other => visit::visit_expr(self, other),
        }
        self.b.group(Node::Either, &results)
    }
}
