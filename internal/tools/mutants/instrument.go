package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

const probeImport = `; import probe_ "github.com/gtp-conform/gtp-conform/internal/tools/mutants/probe"`

// mutant is one way to break the code.
type mutant struct {
	// id counts from 1.
	id       int
	position token.Position
	// scope is the function or variable that holds it, such as gtp.Verifier.judge.
	scope string
	// name says what changes, in words that outlive edits elsewhere in the file.
	name string
	// global is true for a mutant in the value of a package's variable.
	global bool
}

// instrumenter rewrites one file so that it holds all its mutants, each behind a call of package probe.
// It only inserts text, so lines keep their numbers.
type instrumenter struct {
	*packages.Package
	mutants []mutant

	before, after map[int]string
	scope         string
	global        bool
	// origins says where each variable last got its value, which tells one "err != nil" from the next.
	origins map[string]string
	names   map[string]int
}

// instrument returns the rewritten file, and mutants with the file's own appended.
func instrument(pkg *packages.Package, file *ast.File, text []byte, mutants []mutant) ([]byte, []mutant) {
	in := &instrumenter{
		Package: pkg, mutants: mutants,
		before: map[int]string{}, after: map[int]string{}, origins: map[string]string{}, names: map[string]int{},
	}
	ast.PreorderStack(file, nil, in.visit)
	if len(in.before) > 0 {
		in.wrap(file.Name, "", probeImport)
	}
	var out bytes.Buffer
	for i, c := range text {
		out.WriteString(in.after[i] + in.before[i])
		out.WriteByte(c)
	}
	return out.Bytes(), in.mutants
}

func (in *instrumenter) visit(node ast.Node, stack []ast.Node) bool {
	switch node := node.(type) {
	case *ast.GenDecl:
		return node.Tok == token.VAR
	case *ast.ArrayType:
		return false
	case *ast.FuncDecl:
		in.scope, in.global = in.Name+"."+node.Name.Name, false
		clear(in.origins)
		if node.Recv != nil {
			receiver, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"), "[")
			in.scope = in.Name + "." + receiver + "." + node.Name.Name
		}
	case *ast.ValueSpec:
		if len(stack) == 2 {
			in.scope, in.global = in.Name+"."+node.Names[0].Name, true
		}
	case *ast.AssignStmt:
		origin := node.Rhs[0]
		if call, ok := origin.(*ast.CallExpr); ok {
			origin = call.Fun
		}
		in.origins[types.ExprString(node.Lhs[len(node.Lhs)-1])] = types.ExprString(origin)
	case *ast.SwitchStmt:
		in.labels(node)
	case ast.Expr:
		return in.expression(node, stack)
	}
	return true
}

// expression adds the mutants of one expression, and reports whether its parts may have more.
func (in *instrumenter) expression(e ast.Expr, stack []ast.Node) bool {
	parent := stack[len(stack)-1]
	if in.TypesInfo.Types[e].Value != nil {
		in.constant(e, parent)
		return false
	}
	if in.isBool(e) {
		in.condition(e, stack)
	}
	switch e := e.(type) {
	case *ast.BinaryExpr:
		in.operator(e)
	case *ast.CallExpr:
		// Capacities and the wording of messages decide nothing.
		return !slices.Contains([]string{"make", "slices.Grow", "fmt.Errorf", "fmt.Sprintf", "refuse"}, types.ExprString(e.Fun))
	}
	return true
}

// condition forces a condition each way, which deletes a check or makes it always fire, and negates it.
// An operand is only forced the way that takes it out: the other way is a mutant of the whole.
func (in *instrumenter) condition(e ast.Expr, stack []ast.Node) {
	if _, ok := e.(*ast.ParenExpr); ok {
		return
	}
	var parent ast.Node
	for _, parent = range slices.Backward(stack) {
		if _, ok := parent.(*ast.ParenExpr); !ok {
			break
		}
	}
	toTrue, toFalse := true, true
	switch parent := parent.(type) {
	case *ast.IfStmt, *ast.CaseClause, *ast.ReturnStmt:
	case *ast.ForStmt:
		toTrue = false
	case *ast.UnaryExpr:
		return
	case *ast.BinaryExpr:
		if isLogic(e) && e.(*ast.BinaryExpr).Op == parent.Op {
			return
		}
		toTrue, toFalse = parent.Op != token.LOR, parent.Op != token.LAND
	default:
		switch e.(type) {
		case *ast.BinaryExpr, *ast.UnaryExpr:
		default:
			return
		}
	}
	in.wrap(e, fmt.Sprintf("probe_.Condition(%d, %d, %d, ",
		in.addIf(toTrue, e, "true"), in.addIf(toFalse, e, "false"), in.addIf(!isLogic(e), e, "negated")), ")")
}

// labels deletes each label of a switch, which it rewrites as one with no tag.
func (in *instrumenter) labels(s *ast.SwitchStmt) {
	if s.Tag == nil || s.Init != nil {
		return
	}
	in.wrap(s.Tag, "tag_ := ", ";")
	for _, clause := range s.Body.List {
		for _, label := range clause.(*ast.CaseClause).List {
			in.wrap(label, fmt.Sprintf("probe_.Condition(0, %d, 0, tag_ == ", in.addIf(true, label, "no case")), ")")
		}
	}
}

var swaps = map[token.Token]string{
	token.LAND: "||", token.LOR: "&&",
	token.LSS: "<=", token.LEQ: "<", token.GTR: ">=", token.GEQ: ">",
	token.ADD: "-", token.SUB: "+", token.MUL: "/", token.QUO: "*",
}

func (in *instrumenter) operator(e *ast.BinaryExpr) {
	swap, ok := swaps[e.Op]
	switch {
	case isLogic(e):
		in.wrap(e, fmt.Sprintf("probe_.Logic(%d, ", in.addIf(true, e, swap)), ")")
		in.wrap(e.Y, "func() bool { return ", " }")
	case !ok || !in.isNumber(e.X):
		return
	case !in.isBool(e):
		in.wrap(e, fmt.Sprintf("probe_.Arithmetic(%d, ", in.addIf(true, e, swap)), ")")
	default:
		limit := in.TypesInfo.Types[e.X].Value != nil || in.TypesInfo.Types[e.Y].Value != nil
		sameAsForced := strings.HasPrefix(types.ExprString(e.X), "len(") && types.ExprString(e.Y) == "0"
		in.wrap(e, fmt.Sprintf("probe_.Compare(%d, %d, ", in.addIf(!sameAsForced, e, swap), in.addIf(limit, e, "off by one")), ")")
	}
	// The operator becomes an argument, in quotes.
	at := in.offset(e.OpPos)
	in.before[at] += `, "`
	in.after[at+len(e.Op.String())] = `",`
}

// constant flips true and false, and adds one to a named number. A limit in a comparison is moved by [instrumenter.operator].
func (in *instrumenter) constant(e ast.Expr, parent ast.Node) {
	switch parent := parent.(type) {
	case *ast.CaseClause, *ast.SelectorExpr:
		return
	case *ast.KeyValueExpr:
		if parent.Key == e {
			return
		}
	case *ast.BinaryExpr:
		if parent.Op != token.EQL && parent.Op != token.NEQ {
			return
		}
	}
	name, _ := e.(*ast.Ident)
	if selector, ok := e.(*ast.SelectorExpr); ok {
		name = selector.Sel
	}
	kind := in.TypesInfo.TypeOf(e)
	switch {
	case name == nil:
	case in.isBool(e):
		in.wrap(e, fmt.Sprintf("probe_.Condition(0, 0, %d, ", in.addIf(true, e, "negated")), ")")
	case kind.String() == "time.Duration":
		in.wrap(e, fmt.Sprintf("probe_.Constant(%d, ", in.addIf(true, e, "a second more")), ", 1e9)")
	case in.isNumber(e) && kind == kind.Underlying():
		in.wrap(e, fmt.Sprintf("probe_.Constant[%s](%d, ", kind, in.addIf(true, e, "one more")), ", 1)")
	}
}

// vagueTests gives the variable of each test that says little by itself.
var vagueTests = map[string]string{"err != nil": "err", "err == nil": "err", "ok": "ok", "!ok": "ok"}

// addIf returns the id of a new mutant, or 0 if none is wanted.
func (in *instrumenter) addIf(wanted bool, e ast.Expr, change string) int {
	if !wanted {
		return 0
	}
	text := types.ExprString(e)
	if variable := vagueTests[text]; in.origins[variable] != "" {
		text += " after " + in.origins[variable]
	}
	name := fmt.Sprintf("%s: %s => %s", in.scope, text, change)
	in.names[name]++
	if in.names[name] > 1 {
		name += fmt.Sprintf(" #%d", in.names[name])
	}
	in.mutants = append(in.mutants, mutant{len(in.mutants) + 1, in.Fset.Position(e.Pos()), in.scope, name, in.global})
	return len(in.mutants)
}

// wrap puts text around a node, inside whatever was put around it before.
func (in *instrumenter) wrap(node ast.Node, prefix, suffix string) {
	start, end := in.offset(node.Pos()), in.offset(node.End())
	in.before[start] += prefix
	in.after[end] = suffix + in.after[end]
}

func (in *instrumenter) offset(pos token.Pos) int { return in.Fset.Position(pos).Offset }

func (in *instrumenter) isBool(e ast.Expr) bool {
	typed := in.TypesInfo.Types[e]
	return typed.IsValue() && types.Default(typed.Type) == types.Typ[types.Bool]
}

func (in *instrumenter) isNumber(e ast.Expr) bool {
	basic, ok := in.TypesInfo.TypeOf(e).Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsNumeric != 0
}

func isLogic(e ast.Expr) bool {
	binary, ok := e.(*ast.BinaryExpr)
	return ok && (binary.Op == token.LAND || binary.Op == token.LOR)
}
