package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/gateway/gateway/config"
)

// NeedsApproval reports whether a call must wait for people. Only a `when` that plainly gives false spares it.
func (t *Tool) NeedsApproval(arguments json.RawMessage) bool {
	if t.Approval == nil || t.when == nil {
		return t.Approval != nil
	}
	values, err := decodeArguments(arguments, t.Schema.rules.Schema())
	if err != nil {
		return true
	}
	verdict, err := expr.Run(t.when, values)
	return err != nil || verdict != false
}

// compileWhen returns nil where there is no condition.
func compileWhen(approval *config.Approval) (*vm.Program, error) {
	if approval == nil || strings.TrimSpace(approval.When) == "" {
		return nil, nil
	}
	tree, err := parser.Parse(approval.When)
	if err != nil {
		return nil, expressionError(err)
	}
	own := ownNames{"$env": true}
	ast.Walk(&tree.Node, own)
	program, err := expr.Compile(approval.When,
		expr.Function("$present", present), expr.Patch(strictReads{own}),
		expr.DisableBuiltin("now")) // the same arguments must always get the same answer
	if err == nil {
		err = unknownFunction(tree.Node)
	}
	if err != nil {
		return nil, expressionError(err)
	}
	return program, nil
}

func expressionError(err error) error {
	summary, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf(`%s; write a true-or-false expression over the arguments, such as env == "prod"`, summary)
}

// unknownFunction refuses a call that could only fail. The parser gives expr's own functions another type of node.
func unknownFunction(tree ast.Node) (err error) {
	ast.Find(tree, func(node ast.Node) bool {
		name := ""
		switch node := node.(type) {
		case *ast.CallNode:
			if callee, ok := node.Callee.(*ast.IdentifierNode); ok {
				name = callee.Value
			}
		case *ast.BuiltinNode:
			if node.Name == "now" {
				name = node.Name
			}
		}
		if name != "" {
			err = fmt.Errorf("there is no function %s", name)
		}
		return err != nil
	})
	return err
}

// ownNames collects the names that an expression declares with let.
type ownNames map[string]bool

func (names ownNames) Visit(node *ast.Node) {
	if let, ok := (*node).(*ast.VariableDeclaratorNode); ok {
		names[let.Name] = true
	}
}

// strictReads makes it an error to read a missing or null value. Left alone, env == "prod" would be false for a call
// that names no env, and the tool might well take that for prod.
type strictReads struct{ own ownNames }

func (s strictReads) Visit(node *ast.Node) {
	read := *node
	switch n := read.(type) {
	case *ast.IdentifierNode:
		if s.own[n.Value] {
			return
		}
		// Reading through $env lets an argument share its name with a function, as count and type do.
		read = &ast.MemberNode{Node: &ast.IdentifierNode{Value: "$env"}, Property: &ast.StringNode{Value: n.Value}}
	case *ast.MemberNode:
		if n.Method {
			return
		}
		n.Optional = false
	case *ast.BuiltinNode:
		if n.Name != "get" {
			return
		}
	default:
		return
	}
	ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: "$present"}, Arguments: []ast.Node{read}})
}

func present(values ...any) (any, error) {
	if values[0] == nil {
		return nil, errors.New("a value is missing")
	}
	return values[0], nil
}
