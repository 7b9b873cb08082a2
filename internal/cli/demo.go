package cli

import (
	"errors"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/azscaler/azscaler/internal/demo"
	"github.com/azscaler/azscaler/internal/manifest"
)

func newDemoCommand() *cobra.Command {
	var paths []string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the scaler work against a simulated Azure",
		Long: `Run the real scaler against a simulated Azure, with no cluster and no account.

In about 12 seconds it shows who signs in, a queue filling and draining, the push
that wakes a workload, and the replicas that KEDA would ask for.

With -f it runs your own manifests. It makes up the identities, grants, queues and
secrets that they need, and lists them. It prints no secret and contacts no host.
It exits with 1 if a trigger fails, or if none can run.`,
		Example:           "  azscaler demo\n  azscaler demo -f deploy/\n  helm template ./chart | azscaler demo -f -",
		Args:              filesNeedTheFlag,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return runDemo(cmd, paths) },
	}
	cmd.Flags().StringArrayVarP(&paths, "filename", "f", nil, "manifest `file`, folder, or - for standard input; may be repeated")
	return cmd
}

func runDemo(cmd *cobra.Command, paths []string) error {
	files, err := manifest.Read(cmd.InOrStdin(), paths...)
	if err != nil {
		return usageError{err}
	}
	out := cmd.OutOrStdout()
	err = demo.Run(cmd.Context(), demo.Options{Files: files, Out: out, Colour: wantsColour(out)})
	if errors.Is(err, demo.ErrIncomplete) {
		return errFindings
	}
	return err
}

func filesNeedTheFlag(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usageErrorf("name manifests with -f, as in: azscaler demo -f %s", shellescape.Quote(args[0]))
	}
	return nil
}
