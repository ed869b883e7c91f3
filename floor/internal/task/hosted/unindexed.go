package hosted

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/suppress"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// Unindexed analyses a package as the host sees it, because the index cannot
// speak for it. Nothing is known of its importers, so every fix is a proposal.
// Analyzers get no facts about other packages. The view has the host's text of
// the files, by which what is quiet in the index stays so.
func (x *Index) Unindexed(cfg pipeline.Config, pass *analysis.Pass, view map[string][]byte, why error) *Unit {
	c := &workspace.Checked{Module: new(workspace.Module), Fset: pass.Fset, Files: pass.Files, Types: pass.Pkg, Info: pass.TypesInfo, Sizes: pass.TypesSizes}
	if m := pass.Module; m != nil {
		c.Module = &workspace.Module{Path: m.Path, Version: m.Version, GoVersion: m.GoVersion}
	}
	result := analyze.Run(c, cfg.Enabled)
	unit := new(Unit)
	for _, err := range result.Failures {
		unit.Problems = append(unit.Problems, err.Error())
	}
	written := make(map[*token.File]bool) // by a person
	for _, file := range pass.Files {
		written[pass.Fset.File(file.FileStart)] = !ast.IsGenerated(file)
	}
	suppressions := suppress.New(pass.Fset, pass.Files, cfg.Suite)
	var unknown measure.Facts
	unknown.Side, unknown.Blast.Unknown = floor.Source, true
	unknown.Blast.Why, _, _ = strings.Cut(why.Error(), "\n")
	for _, diag := range result.Diagnostics {
		file := pass.Fset.File(diag.Pos)
		if !written[file] || suppressions.Find(diag.Analyzer, diag.Pos) != "" {
			continue
		}
		d := verdict.Decision{Finding: verdict.Finding{Rule: diag.Analyzer.Name}, Act: floor.Skip}
		if len(diag.SuggestedFixes) > 0 {
			d.Derivation, _, _ = floor.ParseTag(diag.SuggestedFixes[0].Message)
			d.Derivation.ID = cmp.Or(d.Derivation.ID, d.Rule)
			// The default policy, as no setting may release what was not verified.
			v := pipeline.Decide(&candidate.Candidate{Claim: candidate.Claim{Derivation: d.Derivation}}, unknown, nil, policy.Default())
			d.Act, d.Why = v.Act, v.Why
		}
		unit.Findings = append(unit.Findings, Finding{
			File: file.Name(), Start: file.Offset(diag.Pos), End: file.Offset(max(diag.Pos, diag.End)),
			Rule: d.Rule, Message: diag.Message, Act: d.Act, Verdict: Verdict(&d),
		})
	}
	unit.Findings = x.withoutQuiet(unit.Findings, view)
	slices.SortStableFunc(unit.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Start-b.Start) })
	return unit
}
