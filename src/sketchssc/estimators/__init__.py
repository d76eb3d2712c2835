"""The scikit-learn clusterers."""
