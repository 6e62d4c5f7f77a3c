!function(e,t){var n=["log","sample"];function r(e){return n[e]}e.label=function(){t.log(r(1))}}(exports,console);
