package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/azscaler/azscaler/authproviders"
	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/internal/migrate"
	"github.com/azscaler/azscaler/internal/setup"
)

type migrateFlags struct {
	manifestFlags
	address, scaler, operator string
	write                     bool
}

func newMigrateCommand() *cobra.Command {
	var f migrateFlags
	cmd := &cobra.Command{
		Use:   "migrate -f FILE|DIR|-",
		Short: "Rewrite built-in azure-servicebus triggers for azscaler",
		Long: `Rewrite the azure-servicebus triggers of ScaledObjects and ScaledJobs. Only the lines that must
change do. Give it the TriggerAuthentications too: it then prints the grants and the federated
credentials that the triggers need, on standard error.

What cannot be converted is left as it is and named, and the exit code is 1.`,
		Example: `  # Look first, then rewrite in place
  azscaler migrate -f app.yaml | diff app.yaml -
  azscaler migrate -f apps/ --write

  # Only the findings and the grants, for what is in the cluster
  kubectl get scaledobjects,scaledjobs,triggerauthentications -n shop -o yaml | azscaler migrate -f - >/dev/null`,
		Args:              onlyFlags,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	f.addTo(cmd, "`namespace` of the objects that name none, for the printed grants")
	flags.BoolVarP(&f.write, "write", "w", false, "rewrite the files in place, instead of printing them")
	flags.StringVar(&f.address, "address", lint.DefaultAddress, "the scalerAddress to write")
	flags.StringVar(&f.scaler, "scaler", defaultScalerAccount, "azscaler's ServiceAccount, as `NAMESPACE/NAME`")
	flags.StringVar(&f.operator, "operator", "keda/keda-operator", "the ServiceAccount of KEDA's operator, as `NAMESPACE/NAME`")
	_ = cmd.MarkFlagRequired("filename") // It fails only for a flag that does not exist.
	return cmd
}

func (f *migrateFlags) check() error {
	if f.write && slices.Contains(f.paths, "-") {
		return errors.New("--write needs files, not standard input")
	}
	return lint.CheckAddress("--address", f.address)
}

func (f *migrateFlags) run(cmd *cobra.Command) error {
	scaler, operator := setup.Trust{Audience: authproviders.DefaultConfig().WorkloadIdentities.Audience}, setup.Trust{}
	if err := errors.Join(f.check(), f.checkNamespace(), scaler.SetAccount("--scaler", f.scaler), operator.SetAccount("--operator", f.operator)); err != nil {
		return usageError{err}
	}
	files, err := readManifests(cmd, f.paths...)
	if err != nil {
		return err
	}
	result := migrate.Run(files, migrate.Options{Address: f.address, Namespace: f.namespace})
	if cmd.Context().Err() != nil {
		return errInterrupted
	}
	stderr := cmd.ErrOrStderr()
	for _, finding := range result.Findings {
		fmt.Fprintln(stderr, finding)
	}
	if err := f.deliver(cmd, result); err != nil {
		return err
	}
	if err := result.Access.WriteSteps(stderr, scaler, operator); err != nil {
		return err
	}
	if result.Findings.Count(lint.Error) > 0 {
		return errFindings
	}
	return nil
}

func (f *migrateFlags) deliver(cmd *cobra.Command, result *migrate.Result) error {
	var failures []error
	if !f.write {
		failures = append(failures, result.WriteFiles(cmd.OutOrStdout()))
	} else {
		for _, file := range result.Changed {
			if err := file.Save(); err != nil {
				failures = append(failures, err)
			} else {
				fmt.Fprintln(cmd.OutOrStdout(), lint.Printable(file.Name))
			}
		}
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Converted %s: %s, %s.\n", lint.Plural(result.Converted, "trigger"),
		lint.Plural(result.Findings.Count(lint.Error), "error"), lint.Plural(result.Findings.Count(lint.Warning), "warning"))
	return nil
}
