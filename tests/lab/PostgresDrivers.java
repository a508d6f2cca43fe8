import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.PgConnection;
import java.io.StringReader;
import java.sql.DriverManager;
import java.util.Properties;
import java.util.concurrent.TimeUnit;

/** Takes a user, a password and targets, and prints one line for each target. See postgresql.py. */
class PostgresDrivers {
    static final String WHERE = "select current_database() || '/' || coalesce(current_schema(), '')";

    public static void main(String[] args) {
        Vertx vertx = Vertx.vertx();
        for (int i = 2; i < args.length; i++) {
            try {
                boolean isJdbc = args[i].startsWith("jdbc:");
                System.out.println(isJdbc ? jdbc(args[i], args[0], args[1]) : reactive(vertx, args[i], args[0], args[1]));
            } catch (Exception error) {
                System.out.println(("error: " + error).replace('\n', ' '));
            }
        }
        System.exit(0);
    }

    static String jdbc(String url, String user, String password) throws Exception {
        try (var connection = DriverManager.getConnection(url, user, password)) {
            var rows = connection.createStatement().executeQuery(WHERE);
            rows.next();
            return rows.getString(1);
        }
    }

    static String reactive(Vertx vertx, String file, String user, String password) throws Exception {
        Properties properties = new Properties();
        properties.load(new StringReader(file));
        PgConnectOptions options = PgConnectOptions.fromUri(properties.getProperty("quarkus.datasource.reactive.url"));
        return PgConnection.connect(vertx, options.setUser(user).setPassword(password).setTrustAll(true))
            .compose(connection -> connection.query(WHERE).execute().onComplete(result -> connection.close()))
            .toCompletionStage().toCompletableFuture().get(60, TimeUnit.SECONDS)
            .iterator().next().getString(0);
    }
}
